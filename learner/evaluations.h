// The scheduler's open evaluations, and who plays which of their episodes.
#pragma once

#include "learner/plan.h"

enum { MAX_ACTORS = 1024 };

// A job that has crashed its environment, or been rejected, this often would do so for ever.
enum { MAX_STRIKES = 3 };

// No round starts while this many evaluations are open. Each round already under way may open one more.
enum { EVALUATION_BACKLOG = 4, MAX_OPEN_EVALUATIONS = EVALUATION_BACKLOG + MAX_LAG + 1 };

typedef struct {
    int64_t version;
    int episode;
} EvaluationJob;

typedef struct {
    int64_t version;
    int faults;
    double returns[MAX_EVAL_EPISODES];
} EvaluationResult;

typedef struct Evaluations Evaluations;

Evaluations *evaluations_new(int episodes);
void evaluations_destroy(Evaluations **evaluations);

void evaluations_open(Evaluations *evaluations, int64_t version);
int evaluations_count(const Evaluations *evaluations);
bool evaluations_need(const Evaluations *evaluations, int64_t version);

// Whether an episode is waiting, or is so overdue that another actor should try it too.
bool evaluations_due(const Evaluations *evaluations, double now, EvaluationJob *job);
bool evaluations_busy(const Evaluations *evaluations, int actor);
void evaluations_deal(Evaluations *evaluations, int actor, EvaluationJob job, double now);
// Its episode waits for another actor.
void evaluations_leave(Evaluations *evaluations, int actor);

// The first result counts. One that the actor was not asked for is dropped.
void evaluations_finish(Evaluations *evaluations, int actor, EvaluationJob job, double total, bool fault,
                        double now);
// The actor crashed in its episode, with this total so far. The last strike ends the episode as a fault.
void evaluations_strike(Evaluations *evaluations, int actor, double total);

// The oldest evaluation, once it is complete.
bool evaluations_take(Evaluations *evaluations, EvaluationResult *result);

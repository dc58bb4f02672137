// Who plays what, and when. A state machine with no sockets or clocks: tell it what happened, then ask for
// orders.
//
// One round is in play at a time. It starts when its version exists, so actors are never more than `lag`
// rounds ahead of the learner, and it waits while evaluations are far behind. No queue grows.
#pragma once

#include "learner/plan.h"

enum { MAX_ACTORS = 1024 };

typedef struct Scheduler Scheduler;

// Version 0 exists from the start.
Scheduler *scheduler_new(const Plan *plan);
void scheduler_destroy(Scheduler **scheduler);

// Actors are numbered from 0 to MAX_ACTORS - 1. What one leaves undone goes to the others.
void scheduler_join(Scheduler *scheduler, int actor);
void scheduler_leave(Scheduler *scheduler, int actor);

// The learner has trained on one more round.
void scheduler_consumed(Scheduler *scheduler);

// Whether this is a segment that the actor was asked for and has not yet delivered.
bool scheduler_expects(const Scheduler *scheduler, int actor, int64_t round, int stream);
// Takes an expected segment, and says whether that completes the round.
bool scheduler_deliver(Scheduler *scheduler, int stream);

// A result that the actor does not owe is dropped.
void scheduler_evaluated(Scheduler *scheduler, int actor, int64_t version, int episode, double total,
                         bool fault);

typedef struct {
    int stream;
    bool moved; // the actor does not hold its open episode
} Dealt;

typedef struct {
    enum { ORDER_PLAY, ORDER_EVALUATE } kind;
    int actor;
    int64_t version;
    int64_t round;        // ORDER_PLAY
    const Dealt *streams; // ORDER_PLAY; valid until the next order
    int stream_count;
    int episode; // ORDER_EVALUATE
} Order;

// False when there is nothing to hand out for now.
bool scheduler_next(Scheduler *scheduler, Order *order);

typedef struct {
    int64_t version;
    int faults;
    double returns[MAX_EVAL_EPISODES];
} EvaluationResult;

// The oldest evaluation, once it is complete.
bool scheduler_take_evaluation(Scheduler *scheduler, EvaluationResult *result);

// Whether a job still to be done or recorded names this version.
bool scheduler_needs(const Scheduler *scheduler, int64_t version);
bool scheduler_finished(const Scheduler *scheduler);

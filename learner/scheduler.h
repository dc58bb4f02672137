// Who plays what, and when. A state machine with no sockets or clocks: tell it what happened, then ask for
// orders.
//
// One round is in play at a time. It starts when its version exists, so actors are never more than `lag`
// rounds ahead of the learner, and it waits while evaluations are far behind. No queue grows.
#pragma once

#include "learner/evaluations.h"

typedef struct Scheduler Scheduler;

// The learner has trained on `version` rounds, and its log holds the rounds up to `logged`. The caller opens
// the evaluations that are owed for those versions.
Scheduler *scheduler_new(const Plan *plan, int64_t version, int64_t logged);
void scheduler_destroy(Scheduler **scheduler);

Evaluations *scheduler_evaluations(Scheduler *scheduler);

// Actors are numbered from 0 to MAX_ACTORS - 1. What one leaves undone goes to the others.
void scheduler_join(Scheduler *scheduler, int actor);
void scheduler_leave(Scheduler *scheduler, int actor);

// Tells it the time. An actor that is overdue with its segments, while another has nothing to do, becomes
// late: it loses its jobs, and gets none until it has answered.
void scheduler_tick(Scheduler *scheduler, double now);
bool scheduler_is_late(const Scheduler *scheduler, int actor);

// The learner has trained on one more round.
void scheduler_consumed(Scheduler *scheduler);

// Whether the next round is due and is in the log, from which the caller must now take it.
bool scheduler_recall(Scheduler *scheduler);

// Whether this is a segment that the actor was asked for and has not yet delivered.
bool scheduler_expects(const Scheduler *scheduler, int actor, int64_t round, int stream);
// Takes an expected segment, and says whether that completes the round.
bool scheduler_deliver(Scheduler *scheduler, int stream);
// After the segments of one order, expected or not, which took the actor so long each.
void scheduler_answered(Scheduler *scheduler, int actor, double seconds);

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

// Whether a job still to be done or recorded names this version, or would if the run were extended.
bool scheduler_needs(const Scheduler *scheduler, int64_t version);
bool scheduler_finished(const Scheduler *scheduler);

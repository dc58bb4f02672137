// The policies that jobs still need, and which actors have them. Each goes once to each actor.
//
// Rounds are played with a version itself, which goes by its number. What is evaluated and saved is the
// running average up to a version, which has a name of its own unless the plan averages nothing.
#pragma once

#include "common/policy_file.h"
#include "learner/scheduler.h"
#include "learner/server.h"
#include "learner/storage/state.h"

typedef struct Broadcast Broadcast;

// It keeps both pointers.
Broadcast *broadcast_new(const Plan *plan, const PolicyContext *context);
void broadcast_destroy(Broadcast **broadcast);

// Restoring rejects a state that lacks a version from `first` to `last` that a round is played with.
void broadcast_keep(Broadcast *broadcast, State *state, int64_t first, int64_t last);

// Whether each policy that was restored has this one's size, which averaging relies on.
bool broadcast_fits(const Broadcast *broadcast, const Policy *shape);

// Takes the newest policy over, averages it in, and drops what the scheduler no longer needs.
void broadcast_add(Broadcast *broadcast, Scheduler *scheduler, int64_t version, Policy *policy);

int64_t broadcast_newest(const Broadcast *broadcast);

// From a version to the name of its average, and back.
int64_t broadcast_average(const Broadcast *broadcast, int64_t version);

bool broadcast_holds_average(const Broadcast *broadcast, int64_t version);

// An average that is held, as a file. The caller frees the data.
Bytes broadcast_encode_average(const Broadcast *broadcast, int64_t version, int best_member);

// Sends a policy that is held, unless the actor has it.
void broadcast_deliver(Broadcast *broadcast, Server *server, int actor, int64_t name);

// The actor of this number has none.
void broadcast_forget(Broadcast *broadcast, int actor);

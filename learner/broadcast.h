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

// Takes the newest policy over, averages it in, and drops what the scheduler no longer needs.
void broadcast_add(Broadcast *broadcast, const Scheduler *scheduler, int64_t version, Policy *policy);

int64_t broadcast_newest(const Broadcast *broadcast);

// From a version to the name of its average, and back.
int64_t broadcast_average(const Broadcast *broadcast, int64_t version);

bool broadcast_holds(const Broadcast *broadcast, int64_t name);

// A policy that is held, as a file. The caller frees the data.
Bytes broadcast_encode(const Broadcast *broadcast, int64_t name, int best_member);

// Sends a policy that is held, unless the actor has it.
void broadcast_deliver(Broadcast *broadcast, Server *server, int actor, int64_t name);

// The actor of this number has none.
void broadcast_forget(Broadcast *broadcast, int actor);

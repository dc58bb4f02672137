// The actor processes that `fac train` starts. None outlives this process, however it ends.
#pragma once

#include "common/error.h"
#include "learner/evaluations.h"

#include <sys/types.h>

typedef struct {
    struct {
        enum { ACTOR_DUE, ACTOR_RUNNING, ACTOR_GONE } state;
        pid_t id;
    } slots[MAX_ACTORS];
    int count;
    const char *ticket_path, *code;
    double restarts, counted_at; // how many have been spent, and when that was last worked out
} LocalActors;

// It keeps both pointers. `code` is their --task, unless it is empty.
void local_actors_plan(LocalActors *actors, int count, const char *ticket_path, const char *code);

// Starts them, and again those that have crashed or been killed. It fails when that happens too often, or
// when all have given up.
bool local_actors_tend(LocalActors *actors, Error *error);

// How many have yet to exit.
int local_actors_running(LocalActors *actors);
void local_actors_kill(LocalActors *actors);

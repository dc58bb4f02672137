// The actor processes that `fac train` starts. None outlives this process, however it ends.
#pragma once

#include "common/error.h"
#include "learner/scheduler.h"

#include <sys/types.h>

// It starts zeroed.
typedef struct {
    pid_t ids[MAX_ACTORS]; // 0 once it has exited
    int started;
} LocalActors;

// `code` is their --task, unless it is empty.
bool local_actors_start(LocalActors *actors, int count, const char *ticket_path, const char *code,
                        Error *error);

// Collects those that have exited, and returns how many still run. With `report`, it logs those that were
// killed.
int local_actors_reap(LocalActors *actors, bool report);

void local_actors_kill(LocalActors *actors);

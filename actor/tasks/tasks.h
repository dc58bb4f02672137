// From a task's name to an environment.
#pragma once

#include "actor/tasks/environment.h"
#include "actor/tasks/names.h"

typedef struct Task Task;
struct Task {
    const char *name;
    Environment *(*create)(const Task *task, const TaskSpec *spec, Error *error);
    const void *definition; // for `create`
};

// Ends with nullptr.
extern const Task *const task_catalog[];

// Also under the spellings that people use: cheetah_run, Cheetah-Run, dm_control/cheetah-run-v0.
const Task *task_find(const char *name, Error *error);

// An environment with a checked description. Code must have been permitted: see names.h.
Environment *environment_new(const TaskSpec *spec, Error *error);
void environment_destroy(Environment **environment);

// A number that `task.NAME=VALUE` sets.
typedef struct {
    const char *name;
    double *value;
    double low, high;
} TaskOption;

// Refuses any option that is not among `options`.
bool task_read_options(const TaskSpec *spec, const TaskOption *options, int count, Error *error);

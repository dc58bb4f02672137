// What fac.make and fac.load call, through ctypes. It is a module of its own, lib/fac/binding.so, because it
// joins a process that has loaded other libraries first, and so should bring few.
#pragma once

#include "actor/tasks/tasks.h"
#include "common/policy_file.h"
#include "include/fac/plugin.h"

const char *binding_version(void);

typedef struct BoundTask BoundTask;

BoundTask *binding_task_new(const char *name, const FacOption *options, int option_count, Error *error);
void binding_task_free(BoundTask *task);
// Its description as JSON. The task owns the text.
const char *binding_task_about(BoundTask *task);
bool binding_task_reset(BoundTask *task, const FacReset *reset, double *observation, Error *error);
bool binding_task_step(BoundTask *task, const double *action, FacFrame *frame, Error *error);

typedef struct BoundPolicy BoundPolicy;

BoundPolicy *binding_policy_new(const char *path, Error *error);
void binding_policy_free(BoundPolicy *bound);
// Its context as JSON. The policy owns the text.
const char *binding_policy_about(BoundPolicy *bound);
// As policy_act, for each row.
void binding_policy_act(const BoundPolicy *bound, int member, size_t rows, const float *observations,
                        float *actions);

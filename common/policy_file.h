// A policy as safetensors, on disk and on the wire. docs/run-folder.md gives the format.
#pragma once

#include "common/config.h"
#include "common/description.h"
#include "common/memory.h"
#include "common/policy.h"

#define POLICY_FILE_NAME "policy.safetensors"

enum { MAX_POLICY_BYTES = 1 << 29 };

// What is needed, beside the weights, to run a policy in its task.
typedef struct {
    TaskSpec task;
    Description description;
    int action_repeat;
    int best_member; // by the latest evaluation
    int64_t frames;  // of training behind it
} PolicyContext;

// The caller frees the result's data.
Bytes policy_encode(const Policy *policy, const PolicyContext *context);

// The caller destroys the policy and clears `context->description`. Neither is needed after a failure.
Policy *policy_decode(Bytes bytes, PolicyContext *context, Error *error);

// As policy_decode, from a policy file or a run's folder.
Policy *policy_load(const char *given, PolicyContext *context, Error *error);

// A task's options as an object of strings. The first returns a new reference.
json_t *task_options_to_json(const TaskSpec *task);
bool task_options_from_json(TaskSpec *task, json_t *options, Error *error);

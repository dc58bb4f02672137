#include "python/binding/binding.h"

#include "common/version.h"

#include <mujoco/mujoco.h>
#include <stdlib.h>

static const char *keep_as_text(char **kept, json_t *json) {
    free(*kept);
    *kept = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return *kept;
}

// The user's own MuJoCo may be the very same library, so fac's handler is in place only during fac's calls.
struct BoundTask {
    Environment *environment;
    mjfLogHandler handler;
    char *about;
};

BoundTask *binding_task_new(const char *name, const FacOption *options, int option_count, Error *error) {
    TaskSpec spec = {0};
    bool ok = task_spec_choose(&spec, name, error);
    for (int i = 0; ok && i < option_count; i++)
        ok = task_spec_set_option(&spec, options[i].key, options[i].value, error);
    if (!ok) return nullptr;
    const mjfLogHandler users = mju_setLogHandler(nullptr);
    BoundTask task = {.environment = environment_new(&spec, error)};
    task.handler = mju_setLogHandler(users);
    return task.environment ? memory_copy(&task, sizeof task) : nullptr;
}

void binding_task_free(BoundTask *task) {
    environment_destroy(&task->environment);
    free(task->about);
    free(task);
}

const char *binding_task_about(BoundTask *task) {
    return keep_as_text(&task->about, description_to_json(&task->environment->description));
}

bool binding_task_reset(BoundTask *task, const FacReset *reset, double *observation, Error *error) {
    const Reset ours = {.seed = reset->seed, .evaluation = reset->evaluation, .frames = reset->frames};
    const mjfLogHandler users = mju_setLogHandler(task->handler);
    const bool ok = task->environment->reset(task->environment, &ours, observation, error);
    mju_setLogHandler(users);
    return ok;
}

bool binding_task_step(BoundTask *task, const double *action, FacFrame *frame, Error *error) {
    Frame ours = {.observation = frame->observation, .metrics = frame->metrics};
    for (int i = 0; i < task->environment->description.metric_count; i++) ours.metrics[i] = 0;
    const mjfLogHandler users = mju_setLogHandler(task->handler);
    const bool ok = task->environment->step(task->environment, action, &ours, error);
    mju_setLogHandler(users);
    frame->reward = ours.reward;
    frame->terminated = ours.end == EPISODE_TERMINATED;
    frame->truncated = ours.end == EPISODE_TRUNCATED;
    return ok;
}

struct BoundPolicy {
    Policy *policy;
    PolicyContext context;
    char *about;
};

BoundPolicy *binding_policy_new(const char *path, Error *error) {
    BoundPolicy bound = {0};
    bound.policy = policy_load(path, &bound.context, error);
    return bound.policy ? memory_copy(&bound, sizeof bound) : nullptr;
}

void binding_policy_free(BoundPolicy *bound) {
    policy_destroy(&bound->policy);
    description_clear(&bound->context.description);
    free(bound->about);
    free(bound);
}

const char *binding_policy_about(BoundPolicy *bound) {
    const PolicyContext *context = &bound->context;
    return keep_as_text(&bound->about,
                        json_pack("{ss so si si si sI}", "task", context->task.name, "description",
                                  description_to_json(&context->description), "action_repeat",
                                  context->action_repeat, "members", bound->policy->members, "best_member",
                                  context->best_member, "frames", (json_int_t)context->frames));
}

void binding_policy_act(const BoundPolicy *bound, int member, size_t rows, const float *observations,
                        float *actions) {
    const Description *task = &bound->context.description;
    for (size_t row = 0; row < rows; row++)
        policy_act(bound->policy, member, observations + row * (size_t)task->policy_observation_size,
                   actions + row * (size_t)task->action_count);
}

const char *binding_version(void) {
    return FAC_VERSION;
}

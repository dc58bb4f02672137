#include "actor/tasks/idle.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OBSERVATIONS = 17, ACTIONS = 6, EPISODE_FRAMES = 1000 };

typedef struct {
    Environment environment;
    double sleep;
    bool evaluation;
    int frame;
} Idle;

static bool reset(Environment *environment, const Reset *from, double *observation, Error *) {
    Idle *idle = (Idle *)environment;
    idle->evaluation = from->evaluation;
    idle->frame = 0;
    memset(observation, 0, OBSERVATIONS * sizeof *observation);
    return true;
}

static bool step(Environment *environment, const double *action, Frame *frame, Error *) {
    Idle *idle = (Idle *)environment;
    if (idle->sleep > 0 && !idle->evaluation) usleep((useconds_t)(idle->sleep * 1e6));
    for (int i = 0; i < OBSERVATIONS; i++) frame->observation[i] = action[i % ACTIONS];
    frame->reward = action[0];
    if (++idle->frame == EPISODE_FRAMES) frame->end = EPISODE_TRUNCATED;
    return true;
}

static void destroy(Environment *environment) {
    free(environment);
}

static Environment *create(const Task *, const TaskSpec *spec, Error *error) {
    Idle idle = {.environment = {.reset = reset, .step = step, .destroy = destroy}};
    if (!task_read_options(spec, &(TaskOption){"sleep", &idle.sleep, 0, 60}, 1, error)) return nullptr;
    Description *description = &idle.environment.description;
    description->control_period = 0.01;
    description->repeatable = true;
    description_add_field(description, "state", OBSERVATIONS, false);
    for (int i = 0; i < ACTIONS; i++) description_add_action(description, "motor", 0, 1);
    return memory_copy(&idle, sizeof idle);
}

const Task idle_task = {"idle", create, nullptr};

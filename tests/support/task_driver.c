// Steps a built-in task from states that the caller gives: task-driver TASK [visuals].
//
// Input and output are doubles. An episode is its seed and its count of frames, then for each frame a MuJoCo
// state and an action. The answer is the reset's observation, then each frame's observation, reward and end.
#include "actor/tasks/physics.h"
#include "actor/tasks/tasks.h"
#include "common/memory.h"

#include <stdio.h>
#include <stdlib.h>

enum { STATE = mjSTATE_QPOS | mjSTATE_QVEL | mjSTATE_ACT | mjSTATE_WARMSTART };

static bool take(double *values, int count) {
    return fread(values, sizeof *values, (size_t)count, stdin) == (size_t)count;
}

static void give(const double *values, int count) {
    fwrite(values, sizeof *values, (size_t)count, stdout);
}

static bool play(Environment *environment, uint64_t seed, int frames, double *numbers, Error *error) {
    const Physics *physics = environment->physics;
    const Description *task = &environment->description;
    if (!environment->reset(environment, &(Reset){.seed = seed}, numbers, error)) return false;
    give(numbers, task->observation_size);
    for (int i = 0; i < frames; i++) {
        double action[MAX_ACTIONS];
        if (!take(numbers, mj_stateSize(physics->model, STATE)) || !take(action, task->action_count))
            return fail(error, "the input ends at frame %d", i);
        mj_setState(physics->model, physics->data, numbers, STATE);
        mj_step1(physics->model, physics->data);
        Frame frame = {.observation = numbers};
        if (!environment->step(environment, action, &frame, error)) return false;
        give(numbers, task->observation_size);
        give((double[]){frame.reward, frame.end}, 2);
    }
    return true;
}

int main(int count, char **words) {
    Error error = {STATUS_BAD_INPUT, "usage: task-driver TASK [visuals]"};
    TaskSpec spec = {0};
    Environment *environment =
        count > 1 && task_spec_set_name(&spec, words[1], &error) ? environment_new(&spec, &error) : nullptr;
    bool ok = environment && (count == 2 || environment->load_visuals(environment, &error));
    double *numbers = memory_new(MAX_OBSERVATIONS, sizeof *numbers);
    for (double head[2]; ok && take(head, 2);)
        ok = play(environment, (uint64_t)head[0], (int)head[1], numbers, &error);
    free(numbers);
    environment_destroy(&environment);
    if (!ok) fprintf(stderr, "%s\n", error.message);
    return !ok;
}

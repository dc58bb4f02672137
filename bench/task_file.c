// What a task file adds to MuJoCo's own time, in CPU time.
//
//   make bench-task-file ARGS='TASK.yaml [RUN]'
//
// The run's policy plays, or else small random actions. Each frame is played twice from the same state: by
// the task, and by mj_step alone on the same randomised model. Resets count against the task.
#include "actor/player.h"
#include "actor/tasks/names.h"
#include "actor/tasks/physics.h"
#include "common/policy_file.h"
#include "common/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { FRAMES = 10000 };

typedef struct {
    double task, raw;
} Seconds;

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void choose(const Policy *policy, const Player *player, uint64_t frame, float *action) {
    if (policy) policy_act(policy, 0, player->observation, action);
    for (int i = 0; !policy && i < player->environment->description.action_count; i++)
        action[i] = (float)(0.6 * random_uniform(random_key(random_key(0, frame), (uint64_t)i)) - 0.3);
}

static bool measure(Player *player, const Policy *policy, Seconds *seconds, Error *error) {
    const Physics *physics = player->environment->physics;
    const mjModel *model = physics->model;
    const long steps = lround(player->environment->description.control_period / model->opt.timestep);
    mjData *twin = mj_makeData(model);
    bool ok = true;
    for (uint64_t frame = 0; ok && frame < FRAMES; frame++) {
        const double before_reset = cpu_seconds();
        if (frame == 0 || player->end != EPISODE_OPEN) {
            ok = player_reset(player, (Reset){.seed = frame, .evaluation = true}, error);
            seconds->task += cpu_seconds() - before_reset;
        }
        float action[MAX_ACTIONS];
        choose(policy, player, frame, action);
        mj_copyState(model, physics->data, twin, mjSTATE_INTEGRATION);
        const double start = cpu_seconds();
        ok = ok && player_step(player, action, error);
        const double middle = cpu_seconds();
        mju_copy(twin->ctrl, physics->data->ctrl, (int)model->nu);
        for (long step = 0; step < steps; step++) mj_step(model, twin);
        seconds->raw += cpu_seconds() - middle;
        seconds->task += middle - start;
    }
    mj_deleteData(twin);
    return ok;
}

int main(int count, char **words) {
    Error error = {STATUS_BAD_INPUT, "usage: bench-task-file TASK.yaml [RUN]"};
    TaskSpec task = {0};
    PolicyContext context = {0};
    Policy *policy = count == 3 ? policy_load(words[2], &context, &error) : nullptr;
    Player *player = (count == 2 || policy) && task_kind(words[1]) == TASK_FILE &&
                             task_spec_choose(&task, words[1], &error)
                         ? player_new(&task, 1, &error)
                         : nullptr;
    Seconds seconds = {0};
    const bool ok =
        player &&
        (!policy || description_fits(&context.description, &player->environment->description, &error)) &&
        measure(player, policy, &seconds, &error);
    if (ok)
        printf("a frame takes %.1f us in raw MuJoCo, and %.1f us in the task: %+.1f%%\n",
               seconds.raw / FRAMES * 1e6, seconds.task / FRAMES * 1e6,
               100 * (seconds.task / seconds.raw - 1));
    else
        fprintf(stderr, "%s\n", error.message);
    player_destroy(&player);
    policy_destroy(&policy);
    description_clear(&context.description);
    return ok ? STATUS_OK : (int)error.status;
}

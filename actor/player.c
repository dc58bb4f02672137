#include "actor/player.h"

#include "common/memory.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

Player *player_new(const TaskSpec *task, int action_repeat, Error *error) {
    Environment *environment = environment_new(task, error);
    if (!environment) return nullptr;
    const Description *description = &environment->description;
    Player *player = memory_new(1, sizeof *player);
    *player = (Player){.environment = environment,
                       .action_repeat = action_repeat,
                       .observation = memory_new((size_t)description->observation_size, sizeof(float)),
                       .metrics = memory_new((size_t)description->metric_count, sizeof(double)),
                       .command = memory_new((size_t)description->action_count, sizeof(double)),
                       .frame_observation = memory_new((size_t)description->observation_size, sizeof(double)),
                       .frame_metrics = memory_new((size_t)description->metric_count, sizeof(double))};
    return player;
}

void player_destroy(Player **player) {
    Player *self = *player;
    if (!self) return;
    environment_destroy(&self->environment);
    free(self->observation);
    free(self->metrics);
    free(self->command);
    free(self->frame_observation);
    free(self->frame_metrics);
    free(self);
    *player = nullptr;
}

static bool fit_floats(const double *values, int count, const char *what, Error *error) {
    for (int i = 0; i < count; i++)
        if (!(fabs(values[i]) <= FLT_MAX)) return fail(error, "%s is %g", what, values[i]);
    return true;
}

static bool take_observation(Player *player, const float *action, Error *error) {
    const int size = player->environment->description.observation_size;
    if (!fit_floats(player->frame_observation, size, "an observation", error)) return false;
    for (int i = 0; i < size; i++) player->observation[i] = (float)player->frame_observation[i];
    if (player->watcher.after_step) player->watcher.after_step(player->watcher.context, action);
    return true;
}

bool player_reset(Player *player, Reset reset, Error *error) {
    player->end = EPISODE_OPEN;
    return player->environment->reset(player->environment, &reset, player->frame_observation, error) &&
           take_observation(player, nullptr, error);
}

bool player_step(Player *player, const float *action, Error *error) {
    const Description *description = &player->environment->description;
    const size_t metric_bytes = (size_t)description->metric_count * sizeof(double);
    for (int i = 0; i < description->action_count; i++) {
        if (isnan(action[i])) return fail(error, "the policy's action is not a number");
        player->command[i] = description->actions[i].centre + description->actions[i].scale * action[i];
    }
    player->reward = 0;
    memset(player->metrics, 0, metric_bytes);
    for (int i = 0; i < player->action_repeat && player->end == EPISODE_OPEN; i++) {
        Frame frame = {.observation = player->frame_observation,
                       .metrics = memset(player->frame_metrics, 0, metric_bytes)};
        if (player->watcher.before_frame) player->watcher.before_frame(player->watcher.context);
        if (!player->environment->step(player->environment, player->command, &frame, error)) return false;
        player->reward += frame.reward;
        player->end = frame.end;
        for (int m = 0; m < description->metric_count; m++) player->metrics[m] += frame.metrics[m];
    }
    return fit_floats(&player->reward, 1, "the reward", error) &&
           fit_floats(player->metrics, description->metric_count, "a metric", error) &&
           take_observation(player, action, error);
}

// An environment as a policy sees it: floats, actions in [-1, 1] that are held for several frames, and
// nothing that is not finite.
#pragma once

#include "actor/tasks/tasks.h"

// For recording. Either function may be nullptr.
typedef struct {
    void (*before_frame)(void *context);
    // After a good step and, with no action, after a good reset.
    void (*after_step)(void *context, const float *action);
    void *context;
} Watcher;

typedef struct {
    Environment *environment;
    Watcher watcher;
    int action_repeat;
    float *observation; // the latest good one

    // Of the latest step.
    double reward;
    double *metrics;
    EpisodeEnd end;

    double *command, *frame_observation, *frame_metrics;
} Player;

Player *player_new(const TaskSpec *task, int action_repeat, Error *error);
void player_destroy(Player **player);

// A failure ends the episode, and leaves `observation` as it was.
bool player_reset(Player *player, Reset reset, Error *error);
bool player_step(Player *player, const float *action, Error *error);

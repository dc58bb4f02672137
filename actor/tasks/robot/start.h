// The state that an episode starts from: the keyframe, and `episode.noise` around it.
#pragma once

#include "actor/tasks/robot/chance.h"

#include <mujoco/mujoco.h>

enum { START_NOISES = 6 };

typedef struct {
    int key;                    // or -1, for the model's own pose
    double noise[START_NOISES]; // each is uniform within ± this
} Start;

bool start_read(Start *start, const Node *root, const mjModel *model, Error *error);
const mjtNum *start_pose(const Start *start, const mjModel *model);
void start_draw(const Start *start, const Moment *now, const mjModel *model, mjData *data);

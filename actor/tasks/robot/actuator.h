// One actuator that the policy drives.
#pragma once

#include "actor/tasks/robot/parts.h"

// What the file says of each actuator. Whatever it leaves out is NaN.
enum { RANGE, KP, KD, TORQUE_LIMIT, SETTINGS };
typedef double Wishes[SETTINGS];

// Gives it the gains and the limit that are wished for, and adds its action to the description and the
// recipe. `pose` is the qpos of the keyframe `key`, which may be -1.
bool actuator_prepare(mjModel *model, int id, const Wishes wish, int key, const mjtNum *pose,
                      Description *description, Error *error);

// The control that goes with the keyframe.
double actuator_rest(const mjModel *model, ptrdiff_t id, int key, const mjtNum *pose);

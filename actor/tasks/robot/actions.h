// The `actions` section: which actuators the policy drives, and what its numbers mean to them.
#pragma once

#include "actor/tasks/physics.h"
#include "actor/tasks/robot/program.h"

typedef struct {
    Parts actuators;
    Value latest;    // in the policy's units
    double *targets; // of the last `kept` frames, in a ring
    double *rest;    // until the first action takes effect
    int kept;
    int steps; // of physics, in a frame
} Actions;

// Changes the model where the file asks for PD control, describes the actions, and binds `action`. `key` is
// the keyframe, or -1. An action may be delayed by up to `longest_delay` seconds.
bool actions_read(Actions *actions, const Node *root, mjModel *model, int key, double longest_delay,
                  Program *program, Description *description, Error *error);
void actions_clear(Actions *actions);

// Every actuator holds the keyframe.
void actions_start(Actions *actions, const Program *program, mjData *data);

// Plays the frame `program->now`, in which the action takes effect after `delay` steps of physics.
void actions_play(Actions *actions, const Description *description, const Program *program,
                  const double *action, int delay, Physics *physics);

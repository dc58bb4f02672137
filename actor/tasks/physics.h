// A MuJoCo model and its state, stepped as dm_control steps them, with MuJoCo's failures as errors.
#pragma once

#include "common/error.h"

#include <mujoco/mujoco.h>

// Each has a model of its own, since resets write to it.
typedef struct Physics {
    mjModel *model; // its built-in textures are shrunk
    mjData *data;
    mjsTexture *textures; // as they were declared, for video; their pointers are stale
    int texture_count;
} Physics;

// Loading has two halves, so that a model can be edited between them. The caller deletes the spec.
mjSpec *physics_parse(const char *path, Error *error);
bool physics_compile(Physics *physics, mjSpec *spec, const char *path, Error *error);
void physics_clear(Physics *physics);

// Runs `action`, which may call MuJoCo and the two functions below. It fails if MuJoCo raises an error, or if
// the simulation has diverged since the data were last reset.
bool physics_try(Physics *physics, void (*action)(void *context), void *context, Error *error);

// Positions and velocities are up to date afterwards.
void physics_step(Physics *physics, int steps);
void physics_forward_unactuated(Physics *physics);

// Keeps MuJoCo from writing a log file or exiting. Loading a model from a path does this too.
void physics_trap_errors(void);

const char *physics_version(void);

// What the domains' files make their resets, observations and rewards from. A `part` is an index of
// SuiteDomain.names.
#pragma once

#include "actor/tasks/suite/suite.h"
#include "actor/tasks/tolerance.h"

#include <math.h>

// Draws each limited hinge and slide within its range. If `unlimited_too`, other hinges are drawn around the
// circle, and a free joint's quaternion from the unit cube.
void draw_joints(Suite *suite, bool unlimited_too);
// The same with `unlimited_too`, as the whole of a reset.
void draw_pose(Suite *suite);
// Again and again, until nothing touches.
void draw_pose_apart(Suite *suite);
// Evenly over all orientations.
void draw_quaternion(Suite *suite, mjtNum quaternion[4]);
// Whether anything touches at the present qpos. It brings positions up to date.
bool anything_touches(Suite *suite);

// These append to an observation, and return its new end.
double *put(double *out, const mjtNum *values, mjtSize count);
double *put_velocity(double *out, const Suite *suite);
double *put_touch(double *out, const Suite *suite, int first_sensor, int count);
// Every position, then every velocity, as the whole of an observation.
void observe_state(const Suite *suite, double *out);

// Where `to` lies from `from`, along the axes of `frame`.
void offset_in_frame(mjtNum out[3], const mjtNum *frame, const mjtNum *from, const mjtNum *to);

// 1 with no control, and 0.8 with all of it.
double gentleness(const Suite *suite);

// Elements of a vector, and of an orientation matrix.
enum { X, Y, Z };
enum { XX = 0, XZ = 2, ZX = 6, ZZ = 8 };

static inline const mjtNum *body_frame(const Suite *suite, int part) {
    return &suite->physics.data->xmat[9 * suite->at[part]];
}

static inline const mjtNum *body_position(const Suite *suite, int part) {
    return &suite->physics.data->xpos[3 * suite->at[part]];
}

static inline const mjtNum *geom_position(const Suite *suite, int part) {
    return &suite->physics.data->geom_xpos[3 * suite->at[part]];
}

static inline const mjtNum *site_position(const Suite *suite, int part) {
    return &suite->physics.data->site_xpos[3 * suite->at[part]];
}

static inline const mjtNum *sensor(const Suite *suite, int part) {
    return &suite->physics.data->sensordata[suite->at[part]];
}

// These are in the model, where a reset may change them.
static inline mjtNum *geom_size(const Suite *suite, int part) {
    return &suite->physics.model->geom_size[3 * suite->at[part]];
}

static inline mjtNum *geom_place(const Suite *suite, int part) {
    return &suite->physics.model->geom_pos[3 * suite->at[part]];
}

static inline mjtNum *site_size(const Suite *suite, int part) {
    return &suite->physics.model->site_size[3 * suite->at[part]];
}

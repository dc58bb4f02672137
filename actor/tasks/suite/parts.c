#include "actor/tasks/suite/parts.h"

#include <string.h>

// By division, as NumPy does it: the last bit decides an episode.
static void normalise(mjtNum q[4]) {
    const double norm = sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    for (int i = 0; i < 4; i++) q[i] /= norm;
}

void draw_joints(Suite *suite, bool unlimited_too) {
    const mjModel *model = suite->physics.model;
    for (ptrdiff_t joint = 0; joint < model->njnt; joint++) {
        mjtNum *position = &suite->physics.data->qpos[model->jnt_qposadr[joint]];
        const mjtNum *range = &model->jnt_range[2 * joint];
        if (model->jnt_limited[joint]) {
            *position = numpy_uniform(&suite->random, range[0], range[1]);
        } else if (unlimited_too && model->jnt_type[joint] == mjJNT_HINGE) {
            *position = numpy_uniform(&suite->random, -M_PI, M_PI);
        } else if (unlimited_too && model->jnt_type[joint] == mjJNT_FREE) {
            for (int i = 3; i < 7; i++) position[i] = numpy_uniform(&suite->random, 0, 1);
            normalise(position + 3);
        }
    }
}

void draw_pose(Suite *suite) {
    draw_joints(suite, true);
}

void draw_pose_apart(Suite *suite) {
    do draw_pose(suite);
    while (anything_touches(suite));
}

void draw_quaternion(Suite *suite, mjtNum quaternion[4]) {
    for (int i = 0; i < 4; i++) quaternion[i] = numpy_normal(&suite->random);
    normalise(quaternion);
}

bool anything_touches(Suite *suite) {
    mj_kinematics(suite->physics.model, suite->physics.data);
    mj_collision(suite->physics.model, suite->physics.data);
    return suite->physics.data->ncon > 0;
}

double *put(double *out, const mjtNum *values, mjtSize count) {
    return mempcpy(out, values, (size_t)count * sizeof *out);
}

double *put_velocity(double *out, const Suite *suite) {
    return put(out, suite->physics.data->qvel, suite->physics.model->nv);
}

double *put_touch(double *out, const Suite *suite, int first_sensor, int count) {
    for (int i = 0; i < count; i++) *out++ = log1p(*sensor(suite, first_sensor + i));
    return out;
}

void observe_state(const Suite *suite, double *out) {
    put_velocity(put(out, suite->physics.data->qpos, suite->physics.model->nq), suite);
}

void offset_in_frame(mjtNum out[3], const mjtNum *frame, const mjtNum *from, const mjtNum *to) {
    mjtNum offset[3];
    mju_sub3(offset, to, from);
    mju_mulMatTVec3(out, frame, offset);
}

double gentleness(const Suite *suite) {
    const mjtSize count = suite->physics.model->nu;
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += tolerance(suite->physics.data->ctrl[i], (Tolerance){.margin = 1, .fall = FALL_QUADRATIC});
    return (4 + sum / (double)count) / 5;
}

#include "actor/tasks/suite/parts.h"

enum { TORSO, FOOT, SPEED, TOUCH };

static const SuiteDomain hopper = {
    .model = "hopper.xml",
    .time_limit = 20,
    .control_period = 0.02,
    .names = {[TORSO] = {mjOBJ_BODY, "torso"},
              [FOOT] = {mjOBJ_BODY, "foot"},
              [SPEED] = {mjOBJ_SENSOR, "torso_subtreelinvel"},
              [TOUCH] = {mjOBJ_SENSOR, "touch_toe"},
              {mjOBJ_SENSOR, "touch_heel"}},
};

static const SuiteShape shape = {4, {{"position", 6}, {"velocity", 7}, {"touch", 2}}};

static void observe(const Suite *suite, double *out) {
    out = put(out, suite->physics.data->qpos + 1, suite->physics.model->nq - 1);
    put_touch(put_velocity(out, suite), suite, TOUCH, 2);
}

static double standing(const Suite *suite) {
    const mjtNum *centres = suite->physics.data->xipos;
    const double height = centres[3 * suite->at[TORSO] + Z] - centres[3 * suite->at[FOOT] + Z];
    return tolerance(height, (Tolerance){.low = 0.6, .high = 2});
}

static double stand(const Suite *suite) {
    return standing(suite) * gentleness(suite);
}

static double hop(const Suite *suite) {
    const double speed = suite->task->parameter;
    return standing(suite) * ramp(sensor(suite, SPEED)[X], speed, speed / 2, 0.5);
}

const Task hopper_stand = SUITE_TASK("hopper-stand", &hopper, &shape, draw_pose, observe, stand, 0);
const Task hopper_hop = SUITE_TASK("hopper-hop", &hopper, &shape, draw_pose, observe, hop, 2);

#include "actor/tasks/suite/suite.h"

#include <math.h>

enum { TORSO, FOOT, SPEED, TOE, HEEL };

static void initialise(Suite *suite) {
    suite_randomise_joints(suite, true);
}

static void observe(const Suite *suite, double *out) {
    const mjData *data = suite->physics.data;
    out = suite_put(out, data->qpos + 1, suite->physics.model->nq - 1);
    out = suite_put_velocity(out, suite);
    out[0] = log1p(data->sensordata[suite->at[TOE]]);
    out[1] = log1p(data->sensordata[suite->at[HEEL]]);
}

static double reward(const Suite *suite) {
    const mjData *data = suite->physics.data;
    const double height = data->xipos[3 * suite->at[TORSO] + 2] - data->xipos[3 * suite->at[FOOT] + 2];
    const double standing = tolerance(height, (Tolerance){.low = 0.6, .high = 2});
    const double hopping = tolerance(
        data->sensordata[suite->at[SPEED]],
        (Tolerance){.low = 2, .high = INFINITY, .margin = 1, .at_margin = 0.5, .fall = FALL_LINEAR});
    return standing * hopping;
}

static const SuiteTask hop = {
    .model = "hopper.xml",
    .time_limit = 20,
    .control_period = 0.02,
    .fields = {{"position", 6}, {"velocity", 7}, {"touch", 2}},
    .names = {[TORSO] = {mjOBJ_BODY, "torso"},
              [FOOT] = {mjOBJ_BODY, "foot"},
              [SPEED] = {mjOBJ_SENSOR, "torso_subtreelinvel"},
              [TOE] = {mjOBJ_SENSOR, "touch_toe"},
              [HEEL] = {mjOBJ_SENSOR, "touch_heel"}},
    .initialise = initialise,
    .observe = observe,
    .reward = reward,
};

const Task hopper_hop = {"hopper-hop", suite_create, &hop};

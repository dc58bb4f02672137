#include "actor/tasks/suite/suite.h"

#include <math.h>

enum { SPEED };

// It is dropped in a random pose, and left to settle.
static void initialise(Suite *suite) {
    suite_randomise_joints(suite, false);
    physics_step(&suite->physics, 200);
    suite->physics.data->time = 0;
}

static void observe(const Suite *suite, double *out) {
    out = suite_put(out, suite->physics.data->qpos + 1, suite->physics.model->nq - 1);
    suite_put_velocity(out, suite);
}

static double reward(const Suite *suite) {
    return tolerance(suite->physics.data->sensordata[suite->at[SPEED]],
                     (Tolerance){.low = 10, .high = INFINITY, .margin = 10, .fall = FALL_LINEAR});
}

static const SuiteTask run = {
    .model = "cheetah.xml",
    .time_limit = 10,
    .fields = {{"position", 8}, {"velocity", 9}},
    .names = {[SPEED] = {mjOBJ_SENSOR, "torso_subtreelinvel"}},
    .initialise = initialise,
    .observe = observe,
    .reward = reward,
};

const Task cheetah_run = {"cheetah-run", suite_create, &run};

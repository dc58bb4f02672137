#include "actor/tasks/suite/suite.h"

#include <math.h>

enum { TORSO, SPEED };

static void initialise(Suite *suite) {
    suite_randomise_joints(suite, true);
}

static double height(const Suite *suite) {
    return suite->physics.data->xpos[3 * suite->at[TORSO] + 2];
}

static void observe(const Suite *suite, double *out) {
    for (int body = 1; body < suite->physics.model->nbody; body++) {
        *out++ = suite_orientation(suite, body, XX);
        *out++ = suite_orientation(suite, body, XZ);
    }
    *out++ = height(suite);
    suite_put_velocity(out, suite);
}

static double reward(const Suite *suite) {
    const double tall =
        tolerance(height(suite), (Tolerance){.low = 1.2, .high = INFINITY, .margin = 0.6, .at_margin = 0.1});
    const double upright = (1 + suite_orientation(suite, suite->at[TORSO], ZZ)) / 2;
    const double moving = tolerance(
        suite->physics.data->sensordata[suite->at[SPEED]],
        (Tolerance){.low = 1, .high = INFINITY, .margin = 0.5, .at_margin = 0.5, .fall = FALL_LINEAR});
    return (3 * tall + upright) / 4 * (5 * moving + 1) / 6;
}

static const SuiteTask walk = {
    .model = "walker.xml",
    .time_limit = 25,
    .control_period = 0.025,
    .fields = {{"orientations", 14}, {"height", 1}, {"velocity", 9}},
    .names = {[TORSO] = {mjOBJ_BODY, "torso"}, [SPEED] = {mjOBJ_SENSOR, "torso_subtreelinvel"}},
    .initialise = initialise,
    .observe = observe,
    .reward = reward,
};

const Task walker_walk = {"walker-walk", suite_create, &walk};

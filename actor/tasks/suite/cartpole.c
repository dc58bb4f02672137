#include "actor/tasks/suite/suite.h"

#include <math.h>

enum { POLE };
enum { SLIDER, HINGE }; // in qpos and qvel

// The pole hangs down.
static void initialise(Suite *suite) {
    mjData *data = suite->physics.data;
    data->qpos[SLIDER] = 0.01 * numpy_normal(&suite->random);
    data->qpos[HINGE] = M_PI + 0.01 * numpy_normal(&suite->random);
    data->qvel[SLIDER] = 0.01 * numpy_normal(&suite->random);
    data->qvel[HINGE] = 0.01 * numpy_normal(&suite->random);
}

static void observe(const Suite *suite, double *out) {
    *out++ = suite->physics.data->qpos[SLIDER];
    *out++ = suite_orientation(suite, suite->at[POLE], ZZ);
    *out++ = suite_orientation(suite, suite->at[POLE], XZ);
    suite_put_velocity(out, suite);
}

static double reward(const Suite *suite) {
    const mjData *data = suite->physics.data;
    const double upright = (1 + suite_orientation(suite, suite->at[POLE], ZZ)) / 2;
    const double centred = tolerance(data->qpos[SLIDER], (Tolerance){.margin = 2, .at_margin = 0.1});
    const double gentle = tolerance(data->ctrl[0], (Tolerance){.margin = 1, .fall = FALL_QUADRATIC});
    const double slow = tolerance(data->qvel[HINGE], (Tolerance){.margin = 5, .at_margin = 0.1});
    return upright * (1 + centred) / 2 * (4 + gentle) / 5 * (1 + slow) / 2;
}

static const SuiteTask swingup = {
    .model = "cartpole.xml",
    .time_limit = 10,
    .fields = {{"position", 3}, {"velocity", 2}},
    .names = {[POLE] = {mjOBJ_BODY, "pole_1"}},
    .initialise = initialise,
    .observe = observe,
    .reward = reward,
};

const Task cartpole_swingup = {"cartpole-swingup", suite_create, &swingup};

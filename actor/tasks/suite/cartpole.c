#include "actor/tasks/suite/parts.h"

enum { POLE };
enum { SLIDER, HINGE }; // in qpos and qvel

static const SuiteDomain cartpole = {
    .model = "cartpole.xml",
    .time_limit = 10,
    .names = {[POLE] = {mjOBJ_BODY, "pole_1"}},
};

static const SuiteShape shape = {1, {{"position", 3}, {"velocity", 2}}};

static void nudge(Suite *suite) {
    suite->physics.data->qvel[SLIDER] = 0.01 * numpy_normal(&suite->random);
    suite->physics.data->qvel[HINGE] = 0.01 * numpy_normal(&suite->random);
}

static void hang(Suite *suite) {
    suite->physics.data->qpos[SLIDER] = 0.01 * numpy_normal(&suite->random);
    suite->physics.data->qpos[HINGE] = M_PI + 0.01 * numpy_normal(&suite->random);
    nudge(suite);
}

static void stand(Suite *suite) {
    suite->physics.data->qpos[SLIDER] = numpy_uniform(&suite->random, -0.1, 0.1);
    suite->physics.data->qpos[HINGE] = numpy_uniform(&suite->random, -0.034, 0.034);
    nudge(suite);
}

static void observe(const Suite *suite, double *out) {
    *out++ = suite->physics.data->qpos[SLIDER];
    *out++ = body_frame(suite, POLE)[ZZ];
    *out++ = body_frame(suite, POLE)[XZ];
    put_velocity(out, suite);
}

static double smooth(const Suite *suite) {
    const mjData *data = suite->physics.data;
    const double upright = (1 + body_frame(suite, POLE)[ZZ]) / 2;
    const double centred = tolerance(data->qpos[SLIDER], (Tolerance){.margin = 2, .at_margin = 0.1});
    const double gentle = tolerance(data->ctrl[0], (Tolerance){.margin = 1, .fall = FALL_QUADRATIC});
    const double slow = tolerance(data->qvel[HINGE], (Tolerance){.margin = 5, .at_margin = 0.1});
    return upright * (1 + centred) / 2 * (4 + gentle) / 5 * (1 + slow) / 2;
}

static double sparse(const Suite *suite) {
    return fabs(suite->physics.data->qpos[SLIDER]) <= 0.25 && body_frame(suite, POLE)[ZZ] >= 0.995;
}

const Task cartpole_balance = SUITE_TASK("cartpole-balance", &cartpole, &shape, stand, observe, smooth, 0);
const Task cartpole_balance_sparse =
    SUITE_TASK("cartpole-balance_sparse", &cartpole, &shape, stand, observe, sparse, 0);
const Task cartpole_swingup = SUITE_TASK("cartpole-swingup", &cartpole, &shape, hang, observe, smooth, 0);
const Task cartpole_swingup_sparse =
    SUITE_TASK("cartpole-swingup_sparse", &cartpole, &shape, hang, observe, sparse, 0);

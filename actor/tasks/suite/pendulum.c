#include "actor/tasks/suite/parts.h"

enum { POLE };

static const SuiteDomain pendulum = {
    .model = "pendulum.xml",
    .time_limit = 20,
    .names = {[POLE] = {mjOBJ_BODY, "pole"}},
};

static const SuiteShape shape = {1, {{"orientation", 2}, {"velocity", 1}}};

static void observe(const Suite *suite, double *out) {
    *out++ = body_frame(suite, POLE)[ZZ];
    *out++ = body_frame(suite, POLE)[XZ];
    put_velocity(out, suite);
}

// Within 8 degrees of upright.
static double reward(const Suite *suite) {
    return body_frame(suite, POLE)[ZZ] >= cos(8 * M_PI / 180);
}

const Task pendulum_swingup =
    SUITE_TASK("pendulum-swingup", &pendulum, &shape, draw_pose, observe, reward, 0);

#include "actor/tasks/suite/parts.h"

enum { FINGER, TARGET };

static const SuiteDomain reacher = {
    .model = "reacher.xml",
    .time_limit = 20,
    .names = {[FINGER] = {mjOBJ_GEOM, "finger"}, [TARGET] = {mjOBJ_GEOM, "target"}},
};

static const SuiteShape shape = {2, {{"position", 2}, {"to_target", 2}, {"velocity", 2}}};

// The parameter is the target's radius.
static void initialise(Suite *suite) {
    *geom_size(suite, TARGET) = suite->task->parameter;
    draw_pose(suite);
    const double angle = numpy_uniform(&suite->random, 0, 2 * M_PI);
    const double distance = numpy_uniform(&suite->random, 0.05, 0.2);
    geom_place(suite, TARGET)[X] = distance * sin(angle);
    geom_place(suite, TARGET)[Y] = distance * cos(angle);
}

static double to_target(const Suite *suite, int axis) {
    return geom_position(suite, TARGET)[axis] - geom_position(suite, FINGER)[axis];
}

static void observe(const Suite *suite, double *out) {
    out = put(out, suite->physics.data->qpos, 2);
    *out++ = to_target(suite, X);
    *out++ = to_target(suite, Y);
    put_velocity(out, suite);
}

static double reward(const Suite *suite) {
    return hypot(to_target(suite, X), to_target(suite, Y)) <=
           *geom_size(suite, TARGET) + *geom_size(suite, FINGER);
}

const Task reacher_easy = SUITE_TASK("reacher-easy", &reacher, &shape, initialise, observe, reward, 0.05);
const Task reacher_hard = SUITE_TASK("reacher-hard", &reacher, &shape, initialise, observe, reward, 0.015);

#include "actor/tasks/suite/parts.h"

enum { SPEED };

static const SuiteDomain cheetah = {
    .model = "cheetah.xml",
    .time_limit = 10,
    .names = {[SPEED] = {mjOBJ_SENSOR, "torso_subtreelinvel"}},
};

static const SuiteShape shape = {6, {{"position", 8}, {"velocity", 9}}};

// It is dropped in a random pose, and left to settle.
static void initialise(Suite *suite) {
    draw_joints(suite, false);
    physics_step(&suite->physics, 200);
    suite->physics.data->time = 0;
}

static void observe(const Suite *suite, double *out) {
    out = put(out, suite->physics.data->qpos + 1, suite->physics.model->nq - 1);
    put_velocity(out, suite);
}

static double reward(const Suite *suite) {
    const double speed = suite->task->parameter;
    return ramp(sensor(suite, SPEED)[X], speed, speed, 0);
}

const Task cheetah_run = SUITE_TASK("cheetah-run", &cheetah, &shape, initialise, observe, reward, 10);

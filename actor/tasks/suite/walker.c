#include "actor/tasks/suite/parts.h"

enum { TORSO, SPEED };

static const SuiteDomain walker = {
    .model = "walker.xml",
    .time_limit = 25,
    .control_period = 0.025,
    .names = {[TORSO] = {mjOBJ_BODY, "torso"}, [SPEED] = {mjOBJ_SENSOR, "torso_subtreelinvel"}},
};

static const SuiteShape shape = {6, {{"orientations", 14}, {"height", 1}, {"velocity", 9}}};

static void observe(const Suite *suite, double *out) {
    for (ptrdiff_t body = 1; body < suite->physics.model->nbody; body++) {
        *out++ = suite->physics.data->xmat[9 * body + XX];
        *out++ = suite->physics.data->xmat[9 * body + XZ];
    }
    *out++ = body_position(suite, TORSO)[Z];
    put_velocity(out, suite);
}

static double stand(const Suite *suite) {
    const double upright = (1 + body_frame(suite, TORSO)[ZZ]) / 2;
    return (3 * at_least(body_position(suite, TORSO)[Z], 1.2, 0.6) + upright) / 4;
}

static double move(const Suite *suite) {
    const double speed = suite->task->parameter;
    return stand(suite) * (5 * ramp(sensor(suite, SPEED)[X], speed, speed / 2, 0.5) + 1) / 6;
}

const Task walker_stand = SUITE_TASK("walker-stand", &walker, &shape, draw_pose, observe, stand, 0);
const Task walker_walk = SUITE_TASK("walker-walk", &walker, &shape, draw_pose, observe, move, 1);
const Task walker_run = SUITE_TASK("walker-run", &walker, &shape, draw_pose, observe, move, 8);

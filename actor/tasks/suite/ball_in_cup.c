#include "actor/tasks/suite/parts.h"

enum { BALL, BALL_GEOM, TARGET };
enum { BALL_X = 2, BALL_Z }; // in qpos

static const SuiteDomain ball_in_cup = {
    .model = "ball_in_cup.xml",
    .time_limit = 20,
    .control_period = 0.02,
    .names = {[BALL] = {mjOBJ_BODY, "ball"},
              [BALL_GEOM] = {mjOBJ_GEOM, "ball"},
              [TARGET] = {mjOBJ_SITE, "target"}},
};

static const SuiteShape shape = {2, {{"position", 4}, {"velocity", 4}}};

static void initialise(Suite *suite) {
    do {
        suite->physics.data->qpos[BALL_X] = numpy_uniform(&suite->random, -0.2, 0.2);
        suite->physics.data->qpos[BALL_Z] = numpy_uniform(&suite->random, 0.2, 0.5);
    } while (anything_touches(suite));
}

static bool is_inside(const Suite *suite, int axis) {
    return fabs(site_position(suite, TARGET)[axis] - body_position(suite, BALL)[axis]) <
           site_size(suite, TARGET)[axis] - *geom_size(suite, BALL_GEOM);
}

static double reward(const Suite *suite) {
    return is_inside(suite, X) && is_inside(suite, Z);
}

const Task ball_in_cup_catch =
    SUITE_TASK("ball_in_cup-catch", &ball_in_cup, &shape, initialise, observe_state, reward, 0);

#include "actor/tasks/suite/parts.h"

enum { TORSO, MOUTH, TARGET };
enum { FIRST_HINGE = 7, HINGES = 7 }; // in qpos

static const SuiteDomain fish = {
    .model = "fish.xml",
    .time_limit = 40,
    .control_period = 0.04,
    .names = {[TORSO] = {mjOBJ_BODY, "torso"},
              [MOUTH] = {mjOBJ_GEOM, "mouth"},
              [TARGET] = {mjOBJ_GEOM, "target"}},
};

static const SuiteShape upright_shape = {5, {{"joint_angles", 7}, {"upright", 1}, {"velocity", 13}}};
static const SuiteShape swim_shape = {5,
                                      {{"joint_angles", 7}, {"upright", 1}, {"target", 3}, {"velocity", 13}}};

static void tumble(Suite *suite) {
    mjtNum *qpos = suite->physics.data->qpos;
    draw_quaternion(suite, qpos + 3);
    for (int i = 0; i < HINGES; i++) qpos[FIRST_HINGE + i] = numpy_uniform(&suite->random, -0.2, 0.2);
}

static void start_upright(Suite *suite) {
    tumble(suite);
    suite->physics.model->geom_rgba[4 * suite->at[TARGET] + 3] = 0;
}

static void start_swim(Suite *suite) {
    tumble(suite);
    mjtNum *target = geom_place(suite, TARGET);
    target[X] = numpy_uniform(&suite->random, -0.4, 0.4);
    target[Y] = numpy_uniform(&suite->random, -0.4, 0.4);
    target[Z] = numpy_uniform(&suite->random, 0.1, 0.3);
}

static double *put_pose(double *out, const Suite *suite) {
    out = put(out, suite->physics.data->qpos + FIRST_HINGE, HINGES);
    return put(out, body_frame(suite, TORSO) + ZZ, 1);
}

static void observe_upright(const Suite *suite, double *out) {
    put_velocity(put_pose(out, suite), suite);
}

static void observe_swim(const Suite *suite, double *out) {
    out = put_pose(out, suite);
    offset_in_frame(out, &suite->physics.data->geom_xmat[9 * suite->at[MOUTH]], geom_position(suite, MOUTH),
                    geom_position(suite, TARGET));
    put_velocity(out + 3, suite);
}

static double upright(const Suite *suite) {
    return at_least(body_frame(suite, TORSO)[ZZ], 1, 1);
}

static double swim(const Suite *suite) {
    const double radii = *geom_size(suite, MOUTH) + *geom_size(suite, TARGET);
    const double near = tolerance(mju_dist3(geom_position(suite, MOUTH), geom_position(suite, TARGET)),
                                  (Tolerance){.high = radii, .margin = 2 * radii, .at_margin = 0.1});
    return (7 * near + (1 + body_frame(suite, TORSO)[ZZ]) / 2) / 8;
}

const Task fish_upright =
    SUITE_TASK("fish-upright", &fish, &upright_shape, start_upright, observe_upright, upright, 0);
const Task fish_swim = SUITE_TASK("fish-swim", &fish, &swim_shape, start_swim, observe_swim, swim, 0);

#include "actor/tasks/suite/parts.h"

enum { SPINNER, CAP, TIP, TARGET, TOUCH };
enum { HINGE = 2 }; // the spinner's joint, after the finger's two

static const SuiteDomain finger = {
    .model = "finger.xml",
    .time_limit = 20,
    .control_period = 0.02,
    .names = {[SPINNER] = {mjOBJ_BODY, "spinner"},
              [CAP] = {mjOBJ_GEOM, "cap1"},
              [TIP] = {mjOBJ_SITE, "tip"},
              [TARGET] = {mjOBJ_SITE, "target"},
              [TOUCH] = {mjOBJ_SENSOR, "touchtop"},
              {mjOBJ_SENSOR, "touchbottom"}},
};

static const SuiteShape spin_shape = {2, {{"position", 4}, {"velocity", 3}, {"touch", 2}}};
static const SuiteShape turn_shape = {
    2, {{"position", 4}, {"velocity", 3}, {"touch", 2}, {"target_position", 2}, {"dist_to_target", 1}}};

static void start_spin(Suite *suite) {
    mjModel *model = suite->physics.model;
    model->site_rgba[4 * suite->at[TARGET] + 3] = model->site_rgba[4 * suite->at[TIP] + 3] = 0;
    model->dof_damping[HINGE] = 0.03;
    draw_pose_apart(suite);
}

// The target is on the circle that the spinner's tip draws. The parameter is its radius.
static void start_turn(Suite *suite) {
    const mjtNum *hinge = &suite->physics.data->xanchor[(ptrdiff_t)3 * HINGE];
    const double reach = mju_sum(geom_size(suite, CAP), 3);
    const double angle = numpy_uniform(&suite->random, -M_PI, M_PI);
    mjtNum *target = &suite->physics.model->site_pos[3 * suite->at[TARGET]];
    target[X] = hinge[X] + reach * sin(angle);
    target[Z] = hinge[Z] + reach * cos(angle);
    *site_size(suite, TARGET) = suite->task->parameter;
    draw_pose_apart(suite);
}

static double *put_from_spinner(double *out, const Suite *suite, int site) {
    *out++ = site_position(suite, site)[X] - body_position(suite, SPINNER)[X];
    *out++ = site_position(suite, site)[Z] - body_position(suite, SPINNER)[Z];
    return out;
}

static double *put_finger(double *out, const Suite *suite) {
    out = put(out, suite->physics.data->qpos, HINGE);
    out = put_from_spinner(out, suite, TIP);
    return put_touch(put_velocity(out, suite), suite, TOUCH, 2);
}

static double gap(const Suite *suite) {
    const mjtNum *tip = site_position(suite, TIP);
    const mjtNum *target = site_position(suite, TARGET);
    return hypot(target[X] - tip[X], target[Z] - tip[Z]) - *site_size(suite, TARGET);
}

static void observe_spin(const Suite *suite, double *out) {
    put_finger(out, suite);
}

static void observe_turn(const Suite *suite, double *out) {
    out = put_from_spinner(put_finger(out, suite), suite, TARGET);
    *out = gap(suite);
}

static double spin(const Suite *suite) {
    return suite->physics.data->qvel[HINGE] <= -15;
}

static double turn(const Suite *suite) {
    return gap(suite) <= 0;
}

const Task finger_spin = SUITE_TASK("finger-spin", &finger, &spin_shape, start_spin, observe_spin, spin, 0);
const Task finger_turn_easy =
    SUITE_TASK("finger-turn_easy", &finger, &turn_shape, start_turn, observe_turn, turn, 0.07);
const Task finger_turn_hard =
    SUITE_TASK("finger-turn_hard", &finger, &turn_shape, start_turn, observe_turn, turn, 0.03);

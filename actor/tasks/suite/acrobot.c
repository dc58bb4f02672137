#include "actor/tasks/suite/parts.h"

enum { UPPER, LOWER, TIP, TARGET };

static const SuiteDomain acrobot = {
    .model = "acrobot.xml",
    .time_limit = 10,
    .names = {[UPPER] = {mjOBJ_BODY, "upper_arm"},
              [LOWER] = {mjOBJ_BODY, "lower_arm"},
              [TIP] = {mjOBJ_SITE, "tip"},
              [TARGET] = {mjOBJ_SITE, "target"}},
};

static const SuiteShape shape = {1, {{"orientations", 4}, {"velocity", 2}}};

static void observe(const Suite *suite, double *out) {
    *out++ = body_frame(suite, UPPER)[XZ];
    *out++ = body_frame(suite, LOWER)[XZ];
    *out++ = body_frame(suite, UPPER)[ZZ];
    *out++ = body_frame(suite, LOWER)[ZZ];
    put_velocity(out, suite);
}

// The parameter is the margin.
static double reward(const Suite *suite) {
    return tolerance(
        mju_dist3(site_position(suite, TIP), site_position(suite, TARGET)),
        (Tolerance){.high = *site_size(suite, TARGET), .margin = suite->task->parameter, .at_margin = 0.1});
}

const Task acrobot_swingup = SUITE_TASK("acrobot-swingup", &acrobot, &shape, draw_pose, observe, reward, 1);
const Task acrobot_swingup_sparse =
    SUITE_TASK("acrobot-swingup_sparse", &acrobot, &shape, draw_pose, observe, reward, 0);

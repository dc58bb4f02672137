#include "actor/tasks/suite/parts.h"

enum { TORSO, HEAD, SPEED, LIMBS };

static const SuiteDomain humanoid = {
    .model = "humanoid.xml",
    .time_limit = 25,
    .control_period = 0.025,
    .names = {[TORSO] = {mjOBJ_BODY, "torso"},
              [HEAD] = {mjOBJ_BODY, "head"},
              [SPEED] = {mjOBJ_SENSOR, "torso_subtreelinvel"},
              [LIMBS] = {mjOBJ_BODY, "left_hand"},
              {mjOBJ_BODY, "left_foot"},
              {mjOBJ_BODY, "right_hand"},
              {mjOBJ_BODY, "right_foot"}},
};

static const SuiteShape shape = {21,
                                 {{"joint_angles", 21},
                                  {"head_height", 1},
                                  {"extremities", 12},
                                  {"torso_vertical", 3},
                                  {"com_velocity", 3},
                                  {"velocity", 27}}};

static void observe(const Suite *suite, double *out) {
    out = put(out, suite->physics.data->qpos + 7, suite->physics.model->nq - 7);
    *out++ = body_position(suite, HEAD)[Z];
    for (int limb = LIMBS; limb < LIMBS + 4; limb++, out += 3)
        offset_in_frame(out, body_frame(suite, TORSO), body_position(suite, TORSO),
                        body_position(suite, limb));
    out = put(out, body_frame(suite, TORSO) + ZX, 3);
    out = put(out, sensor(suite, SPEED), 3);
    put_velocity(out, suite);
}

static double standing(const Suite *suite) {
    return at_least(body_position(suite, HEAD)[Z], 1.4, 0.35) *
           ramp(body_frame(suite, TORSO)[ZZ], 0.9, 1.9, 0) * gentleness(suite);
}

static double stand(const Suite *suite) {
    const mjtNum *velocity = sensor(suite, SPEED);
    const Tolerance still = {.margin = 2, .at_margin = 0.1};
    return standing(suite) * (tolerance(velocity[X], still) + tolerance(velocity[Y], still)) / 2;
}

// In any direction.
static double move(const Suite *suite) {
    const mjtNum *velocity = sensor(suite, SPEED);
    const double speed = suite->task->parameter;
    return standing(suite) * (5 * ramp(hypot(velocity[X], velocity[Y]), speed, speed, 0) + 1) / 6;
}

const Task humanoid_stand =
    SUITE_TASK("humanoid-stand", &humanoid, &shape, draw_pose_apart, observe, stand, 0);
const Task humanoid_walk = SUITE_TASK("humanoid-walk", &humanoid, &shape, draw_pose_apart, observe, move, 1);
const Task humanoid_run = SUITE_TASK("humanoid-run", &humanoid, &shape, draw_pose_apart, observe, move, 10);

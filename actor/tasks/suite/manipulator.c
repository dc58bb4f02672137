#include "actor/tasks/suite/model.h"
#include "actor/tasks/suite/parts.h"
#include "common/memory.h"

enum { HAND, BALL, TARGET, GRASP, TOUCH };
// The joints, in the model's order, and the arm's in the order in which they are drawn and observed.
enum { ROOT, SHOULDER, ELBOW, WRIST, THUMB, THUMB_TIP, FINGER, FINGER_TIP, BALL_X, BALL_Z, BALL_ANGLE };
static const ptrdiff_t arm[] = {ROOT, SHOULDER, ELBOW, WRIST, FINGER, FINGER_TIP, THUMB, THUMB_TIP};

static void edit(mjSpec *spec, double) {
    model_remove(spec, mjOBJ_BODY, (const char *[]){"peg", "target_peg", "slot", "cup", nullptr});
}

static const SuiteDomain manipulator = {
    .model = "manipulator.xml",
    .time_limit = 10,
    .control_period = 0.01,
    .names = {[HAND] = {mjOBJ_BODY, "hand"},
              [BALL] = {mjOBJ_BODY, "ball"},
              [TARGET] = {mjOBJ_BODY, "target_ball"},
              [GRASP] = {mjOBJ_SITE, "grasp"},
              [TOUCH] = {mjOBJ_SENSOR, "palm_touch"},
              {mjOBJ_SENSOR, "finger_touch"},
              {mjOBJ_SENSOR, "thumb_touch"},
              {mjOBJ_SENSOR, "fingertip_touch"},
              {mjOBJ_SENSOR, "thumbtip_touch"}},
    .edit = edit,
};

static const SuiteShape shape = {5,
                                 {{"arm_pos", 16},
                                  {"arm_vel", 8},
                                  {"touch", 5},
                                  {"hand_pos", 4},
                                  {"object_pos", 4},
                                  {"object_vel", 3},
                                  {"target_pos", 4}}};

static void draw_arm(Suite *suite) {
    const mjModel *model = suite->physics.model;
    mjtNum *qpos = suite->physics.data->qpos;
    for (int i = 0; i < COUNT(arm); i++) {
        const mjtNum *range =
            model->jnt_limited[arm[i]] ? &model->jnt_range[2 * arm[i]] : (mjtNum[]){-M_PI, M_PI};
        qpos[arm[i]] = numpy_uniform(&suite->random, range[0], range[1]);
    }
    qpos[FINGER] = qpos[THUMB];
}

// One time in ten the ball starts in the hand, and one time in ten at the target. Otherwise it is thrown.
static void draw_ball_and_target(Suite *suite) {
    mjModel *model = suite->physics.model;
    mjData *data = suite->physics.data;
    mjtNum *target = &model->body_pos[3 * suite->at[TARGET]];
    target[X] = numpy_uniform(&suite->random, -0.4, 0.4);
    target[Z] = numpy_uniform(&suite->random, 0.1, 0.4);
    const double angle = numpy_uniform(&suite->random, -M_PI, M_PI);
    mju_copy4(&model->body_quat[4 * suite->at[TARGET]], (mjtNum[]){cos(angle / 2), 0, sin(angle / 2), 0});

    const double lot = numpy_uniform(&suite->random, 0, 1);
    if (lot < 0.1) {
        mj_kinematics(model, data);
        const mjtNum *grasp = site_position(suite, GRASP);
        const mjtNum *frame = &data->site_xmat[9 * suite->at[GRASP]];
        mju_copy3(data->qpos + BALL_X, (mjtNum[]){grasp[X], grasp[Z], M_PI - atan2(frame[ZX], frame[XX])});
    } else if (lot < 0.2) {
        mju_copy3(data->qpos + BALL_X, (mjtNum[]){target[X], target[Z], angle});
    } else {
        data->qpos[BALL_X] = numpy_uniform(&suite->random, -0.5, 0.5);
        data->qpos[BALL_Z] = numpy_uniform(&suite->random, 0, 0.7);
        data->qpos[BALL_ANGLE] = numpy_uniform(&suite->random, 0, 2 * M_PI);
        data->qvel[BALL_X] = numpy_uniform(&suite->random, -5, 5); // it outlives a rejected draw
    }
}

static void initialise(Suite *suite) {
    do {
        draw_arm(suite);
        draw_ball_and_target(suite);
    } while (anything_touches(suite));
}

static double *put_pose(double *out, const Suite *suite, int body) {
    const mjtNum *position = body_position(suite, body);
    const mjtNum *quaternion = &suite->physics.data->xquat[4 * suite->at[body]];
    return put(out, (mjtNum[]){position[X], position[Z], quaternion[0], quaternion[2]}, 4);
}

static void observe(const Suite *suite, double *out) {
    const mjData *data = suite->physics.data;
    for (int i = 0; i < COUNT(arm); i++) {
        *out++ = sin(data->qpos[arm[i]]);
        *out++ = cos(data->qpos[arm[i]]);
    }
    for (int i = 0; i < COUNT(arm); i++) *out++ = data->qvel[arm[i]];
    out = put_touch(out, suite, TOUCH, 5);
    out = put_pose(out, suite, HAND);
    out = put_pose(out, suite, BALL);
    out = put(out, data->qvel + BALL_X, 3);
    put_pose(out, suite, TARGET);
}

static double reward(const Suite *suite) {
    return tolerance(mju_dist3(body_position(suite, BALL), body_position(suite, TARGET)),
                     (Tolerance){.high = 0.01, .margin = 0.02, .at_margin = 0.1});
}

const Task manipulator_bring_ball =
    SUITE_TASK("manipulator-bring_ball", &manipulator, &shape, initialise, observe, reward, 0);

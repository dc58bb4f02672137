#include "actor/tasks/suite/model.h"
#include "actor/tasks/suite/parts.h"

// The parameter is the speed to move at.
enum { TORSO, SPEED, ACCELERATION, TURNING, TOES };
enum { TIME_LIMIT = 20 };

static void edit(mjSpec *spec, double speed) {
    model_set_floor(spec, speed * TIME_LIMIT);
    model_remove(spec, mjOBJ_BODY, (const char *[]){"ball", nullptr});
    model_remove(spec, mjOBJ_SITE, (const char *[]){"target", nullptr});
    model_remove(spec, mjOBJ_GEOM,
                 (const char *[]){"terrain", "wall_px", "wall_nx", "wall_py", "wall_ny", nullptr});
}

static const SuiteDomain quadruped = {
    .model = "quadruped.xml",
    .time_limit = TIME_LIMIT,
    .control_period = 0.02,
    .names = {[TORSO] = {mjOBJ_BODY, "torso"},
              [SPEED] = {mjOBJ_SENSOR, "velocimeter"},
              [ACCELERATION] = {mjOBJ_SENSOR, "imu_accel"},
              [TURNING] = {mjOBJ_SENSOR, "imu_gyro"},
              [TOES] = {mjOBJ_SENSOR, "force_toe_front_left"},
              {mjOBJ_SENSOR, "force_toe_front_right"},
              {mjOBJ_SENSOR, "force_toe_back_right"},
              {mjOBJ_SENSOR, "force_toe_back_left"},
              {mjOBJ_SENSOR, "torque_toe_front_left"},
              {mjOBJ_SENSOR, "torque_toe_front_right"},
              {mjOBJ_SENSOR, "torque_toe_back_right"},
              {mjOBJ_SENSOR, "torque_toe_back_left"}},
    .edit = edit,
};

static const SuiteShape shape = {12,
                                 {{"egocentric_state", 44},
                                  {"torso_velocity", 3},
                                  {"torso_upright", 1},
                                  {"imu", 6},
                                  {"force_torque", 24}}};

// It is turned any way up, and lifted out of the floor a centimetre at a time.
static void initialise(Suite *suite) {
    mjtNum *root = suite->physics.data->qpos;
    draw_quaternion(suite, root + 3);
    mju_zero3(root);
    while (anything_touches(suite)) root[Z] += 0.01;
}

static void observe(const Suite *suite, double *out) {
    const mjModel *model = suite->physics.model;
    const mjData *data = suite->physics.data;
    out = put(out, data->qpos + 7, model->nq - 7);
    out = put(out, data->qvel + 6, model->nv - 6);
    out = put(out, data->act, model->na);
    out = put(out, sensor(suite, SPEED), 3);
    *out++ = body_frame(suite, TORSO)[ZZ];
    out = put(out, sensor(suite, ACCELERATION), 3);
    out = put(out, sensor(suite, TURNING), 3);
    for (int part = TOES; part < TOES + 8; part++)
        for (int axis = X; axis <= Z; axis++) *out++ = asinh(sensor(suite, part)[axis]);
}

static double reward(const Suite *suite) {
    const double speed = suite->task->parameter;
    return ramp(body_frame(suite, TORSO)[ZZ], 1, 2, 0) * ramp(sensor(suite, SPEED)[X], speed, speed, 0.5);
}

const Task quadruped_walk =
    SUITE_TASK("quadruped-walk", &quadruped, &shape, initialise, observe, reward, 0.5);
const Task quadruped_run = SUITE_TASK("quadruped-run", &quadruped, &shape, initialise, observe, reward, 5);

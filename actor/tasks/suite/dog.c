#include "actor/tasks/suite/model.h"
#include "actor/tasks/suite/parts.h"

// The parameter is the speed to move at.
enum { SKULL, TORSO, PELVIS, SPEED, INERTIAL };
enum { FORCES = INERTIAL + 3, TOUCH = FORCES + 4, END = TOUCH + 4 };
enum { TIME_LIMIT = 15 };

static void edit(mjSpec *spec, double speed) {
    model_set_floor(spec, fmax(1, speed) * TIME_LIMIT);
    model_remove(spec, mjOBJ_CAMERA, (const char *[]){"ball", "head", nullptr});
    model_remove(spec, mjOBJ_BODY, (const char *[]){"ball", nullptr});
    model_remove(spec, mjOBJ_GEOM,
                 (const char *[]){"target", "wall_px", "wall_nx", "wall_py", "wall_ny", nullptr});
}

static const SuiteDomain dog = {
    .model = "dog.xml",
    .time_limit = TIME_LIMIT,
    .control_period = 0.015,
    .names = {[SKULL] = {mjOBJ_BODY, "skull"},
              [TORSO] = {mjOBJ_BODY, "torso"},
              [PELVIS] = {mjOBJ_BODY, "pelvis"},
              [SPEED] = {mjOBJ_SENSOR, "torso_linvel"},
              [INERTIAL] = {mjOBJ_SENSOR, "accelerometer"},
              {mjOBJ_SENSOR, "velocimeter"},
              {mjOBJ_SENSOR, "gyro"},
              [FORCES] = {mjOBJ_SENSOR, "foot_L"},
              {mjOBJ_SENSOR, "foot_R"},
              {mjOBJ_SENSOR, "hand_L"},
              {mjOBJ_SENSOR, "hand_R"},
              [TOUCH] = {mjOBJ_SENSOR, "palm_L"},
              {mjOBJ_SENSOR, "palm_R"},
              {mjOBJ_SENSOR, "sole_L"},
              {mjOBJ_SENSOR, "sole_R"}},
    .edit = edit,
};

static const SuiteShape shape = {38,
                                 {{"joint_angles", 73},
                                  {"joint_velocites", 73}, // as dm_control spells it
                                  {"torso_pelvis_height", 2},
                                  {"z_projection", 9},
                                  {"torso_com_velocity", 3},
                                  {"inertial_sensors", 9},
                                  {"foot_forces", 12},
                                  {"touch_sensors", 4},
                                  {"actuator_state", 38}}};

// It stands facing anywhere, is shoved, and has its muscles at random.
static void initialise(Suite *suite) {
    const mjModel *model = suite->physics.model;
    mjData *data = suite->physics.data;
    for (int i = 0; i < 2; i++) suite->noted[i] = 0.9 * body_position(suite, TORSO + i)[Z]; // tall enough

    const double heading = numpy_uniform(&suite->random, 0, 2 * M_PI);
    mju_copy4(data->qpos + 3, (mjtNum[]){cos(heading / 2), 0, 0, sin(heading / 2)});
    data->qvel[X] = 2 * numpy_normal(&suite->random);
    data->qvel[Y] = 2 * numpy_normal(&suite->random);
    data->qvel[3 + Z] = 2 * numpy_normal(&suite->random);
    for (ptrdiff_t i = 0; i < model->na; i++)
        data->act[i] = numpy_uniform(&suite->random, model->actuator_ctrlrange[2 * i],
                                     model->actuator_ctrlrange[2 * i + 1]);
}

static void own_velocity(const Suite *suite, mjtNum out[3]) {
    mju_mulMatTVec3(out, body_frame(suite, TORSO), sensor(suite, SPEED));
}

static void observe(const Suite *suite, double *out) {
    const mjModel *model = suite->physics.model;
    const mjData *data = suite->physics.data;
    out = put(out, data->qpos + 7, model->nq - 7);
    out = put(out, data->qvel + 6, model->nv - 6);
    *out++ = body_position(suite, TORSO)[Z];
    *out++ = body_position(suite, PELVIS)[Z];
    for (int body = SKULL; body <= PELVIS; body++) out = put(out, body_frame(suite, body) + ZX, 3);
    own_velocity(suite, out);
    out += 3;
    for (int part = INERTIAL; part < END; part++) out = put(out, sensor(suite, part), part < TOUCH ? 3 : 1);
    put(out, data->act, model->na);
}

static double stand(const Suite *suite) {
    const mjModel *model = suite->physics.model;
    double reward = 1;
    for (int i = 0; i < 2; i++)
        reward *= at_least(body_position(suite, TORSO + i)[Z], suite->noted[i], suite->noted[i]);
    const double level = cos(M_PI / 6);
    for (int body = SKULL; body <= PELVIS; body++)
        reward *= ramp(body_frame(suite, body)[ZZ], level, 1 + level, 0);

    const double weight = -model->opt.gravity[Z] * model->body_subtreemass[suite->at[TORSO]];
    double on_paws = 0;
    for (int paw = TOUCH; paw < END; paw++) on_paws += *sensor(suite, paw);
    return reward * ramp(on_paws, weight, weight, 0.9);
}

static double move(const Suite *suite) {
    const double speed = suite->task->parameter;
    mjtNum velocity[3];
    own_velocity(suite, velocity);
    const double moving = tolerance(
        velocity[X], (Tolerance){.low = speed, .high = 2 * speed, .margin = speed, .fall = FALL_LINEAR});
    return stand(suite) * (4 * moving + 1) / 5;
}

const Task dog_stand = SUITE_TASK("dog-stand", &dog, &shape, initialise, observe, stand, 0);
const Task dog_walk = SUITE_TASK("dog-walk", &dog, &shape, initialise, observe, move, 1);
const Task dog_trot = SUITE_TASK("dog-trot", &dog, &shape, initialise, observe, move, 3);
const Task dog_run = SUITE_TASK("dog-run", &dog, &shape, initialise, observe, move, 9);

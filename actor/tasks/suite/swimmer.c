#include "actor/tasks/suite/parts.h"

#include <stdio.h>

// The parameter is the number of links, the head among them.
enum { HEAD, NOSE, TARGET };

static mjsBody *add_link(mjSpec *spec, mjsBody *parent, int index, double links) {
    const mjsDefault *swimmer = mjs_findDefault(spec, "swimmer");
    mjsBody *link = mjs_addBody(parent, swimmer);
    link->pos[Y] = 0.1;
    mjs_addGeom(link, mjs_findDefault(spec, "visual"));
    mjs_addGeom(link, mjs_findDefault(spec, "inertial"));

    char name[NAME_SIZE];
    snprintf(name, sizeof name, "joint_%d", index);
    mjsJoint *joint = mjs_addJoint(link, swimmer);
    mjs_setName(joint->element, name);
    joint->range[0] = -360 / links;
    joint->range[1] = 360 / links;

    mjsActuator *motor = mjs_addActuator(spec, mjs_getSpecDefault(spec));
    motor->trntype = mjTRN_JOINT;
    mjs_setString(motor->target, name);
    snprintf(name, sizeof name, "motor_%d", index);
    mjs_setName(motor->element, name);
    return link;
}

// The file has the head alone. The cameras that follow it are placed for six links.
static void edit(mjSpec *spec, double links) {
    mjsBody *last = mjs_findBody(spec, "head");
    for (int i = 0; last && i < (int)links - 1; i++) last = add_link(spec, last, i, links);
    for (mjsElement *element = mjs_firstElement(spec, mjOBJ_CAMERA); element;
         element = mjs_nextElement(spec, element)) {
        mjsCamera *camera = mjs_asCamera(element);
        if (camera->mode == mjCAMLIGHT_TRACKCOM) mju_scl3(camera->pos, camera->pos, links / 6);
    }
}

static const SuiteDomain swimmer = {
    .model = "swimmer.xml",
    .time_limit = 30,
    .control_period = 0.03,
    .names = {[HEAD] = {mjOBJ_BODY, "head"},
              [NOSE] = {mjOBJ_GEOM, "nose"},
              [TARGET] = {mjOBJ_GEOM, "target"}},
    .edit = edit,
};

static const SuiteShape shape6 = {5, {{"joints", 5}, {"to_target", 2}, {"body_velocities", 18}}};
static const SuiteShape shape15 = {14, {{"joints", 14}, {"to_target", 2}, {"body_velocities", 45}}};

// One target in five is close.
static void initialise(Suite *suite) {
    draw_pose(suite);
    const double reach = numpy_uniform(&suite->random, 0, 1) < 0.2 ? 0.3 : 2;
    mjtNum *target = geom_place(suite, TARGET);
    target[X] = numpy_uniform(&suite->random, -reach, reach);
    target[Y] = numpy_uniform(&suite->random, -reach, reach);
    const ptrdiff_t light = mj_name2id(suite->physics.model, mjOBJ_LIGHT, "target_light");
    if (light >= 0) mju_copy(&suite->physics.model->light_pos[3 * light], target, 2);
}

static void to_target(const Suite *suite, mjtNum out[3]) {
    offset_in_frame(out, body_frame(suite, HEAD), geom_position(suite, NOSE), geom_position(suite, TARGET));
}

static void observe(const Suite *suite, double *out) {
    const mjModel *model = suite->physics.model;
    mjtNum offset[3];
    to_target(suite, offset);
    out = put(out, suite->physics.data->qpos + 3, model->nq - 3);
    out = put(out, offset, 2);
    for (int body = 1; body < model->nbody; body++) {
        mjtNum velocity[6]; // angular, then linear, along the link's own axes
        mj_objectVelocity(model, suite->physics.data, mjOBJ_XBODY, body, velocity, 1);
        out = put(out, (mjtNum[]){velocity[3 + X], velocity[3 + Y], velocity[Z]}, 3);
    }
}

static double reward(const Suite *suite) {
    const double radius = *geom_size(suite, TARGET);
    mjtNum offset[3];
    to_target(suite, offset);
    return tolerance(
        hypot(offset[X], offset[Y]),
        (Tolerance){.high = radius, .margin = 5 * radius, .at_margin = 0.1, .fall = FALL_LONG_TAIL});
}

const Task swimmer_swimmer6 =
    SUITE_TASK("swimmer-swimmer6", &swimmer, &shape6, initialise, observe, reward, 6);
const Task swimmer_swimmer15 =
    SUITE_TASK("swimmer-swimmer15", &swimmer, &shape15, initialise, observe, reward, 15);

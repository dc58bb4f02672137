#include "actor/tasks/robot/quantities.h"

#include <string.h>

#define EACH_PART(part, operation)                                                                           \
    for (const Part *(part) = (operation)->parts.items;                                                      \
         (part) < (operation)->parts.items + (operation)->parts.count; (part)++)

static void joint_position(const Operation *operation, const Program *p, double *out) {
    EACH_PART (joint, operation) *out++ = p->data->qpos[p->model->jnt_qposadr[joint->id]];
}

static void joint_offset(const Operation *operation, const Program *p, double *out) {
    EACH_PART (joint, operation) {
        const int at = p->model->jnt_qposadr[joint->id];
        *out++ = p->data->qpos[at] - p->pose[at];
    }
}

static void joint_velocity(const Operation *operation, const Program *p, double *out) {
    EACH_PART (joint, operation) *out++ = p->data->qvel[p->model->jnt_dofadr[joint->id]];
}

// MuJoCo applies a joint's actuatorfrcrange later, to the sum of its actuators.
static double delivered(const Program *p, int actuator) {
    const double asked = p->data->actuator_force[actuator] * actuator_leverage(p->model, actuator);
    const ptrdiff_t joint = actuator_joint(p->model, actuator);
    if (joint < 0 || !p->model->jnt_actfrclimited[joint]) return asked;
    const mjtNum *limits = &p->model->jnt_actfrcrange[2 * joint];
    const double sum = p->data->qfrc_actuator[p->model->jnt_dofadr[joint]];
    return sum > limits[0] && sum < limits[1] ? asked : clamp(asked, limits[0], limits[1]);
}

static void torque(const Operation *operation, const Program *p, double *out) {
    EACH_PART (actuator, operation) *out++ = delivered(p, actuator->id);
}

static void sensor(const Operation *operation, const Program *p, double *out) {
    EACH_PART (part, operation)
        out = mempcpy(out, p->data->sensordata + p->model->sensor_adr[part->id],
                      (size_t)p->model->sensor_dim[part->id] * sizeof *out);
}

static const mjtNum *of_type(const Part *part, const mjtNum *site, const mjtNum *body, const mjtNum *geom) {
    if (part->type == mjOBJ_SITE) return site;
    return part->type == mjOBJ_BODY ? body : geom;
}

static const mjtNum *matrix_of(const mjData *data, const Part *part) {
    return of_type(part, data->site_xmat, data->xmat, data->geom_xmat) + 9 * (ptrdiff_t)part->id;
}

static void position(const Operation *operation, const Program *p, double *out) {
    const mjData *data = p->data;
    EACH_PART (part, operation)
        out = mempcpy(out,
                      of_type(part, data->site_xpos, data->xpos, data->geom_xpos) + 3 * (ptrdiff_t)part->id,
                      3 * sizeof *out);
}

static void orientation(const Operation *operation, const Program *p, double *out) {
    EACH_PART (part, operation) {
        mju_transpose(out, matrix_of(p->data, part), 3, 3);
        out += 9;
    }
}

static void gravity(const Operation *operation, const Program *p, double *out) {
    EACH_PART (part, operation)
        for (int i = 0; i < 3; i++) *out++ = -matrix_of(p->data, part)[6 + i];
}

// MuJoCo's six numbers are the angular velocity, then the linear.
static void put_motion(const Operation *operation, const Program *p, bool own_axes, int from, double *out) {
    EACH_PART (part, operation) {
        mjtNum motion[6];
        const mjtObj type = part->type == mjOBJ_BODY ? mjOBJ_XBODY : part->type; // not its centre of mass
        mj_objectVelocity(p->model, p->data, (int)type, part->id, motion, own_axes);
        out = mempcpy(out, motion + from, 3 * sizeof *out);
    }
}

static void velocity(const Operation *operation, const Program *p, double *out) {
    put_motion(operation, p, true, 3, out);
}

static void angular_velocity(const Operation *operation, const Program *p, double *out) {
    put_motion(operation, p, true, 0, out);
}

static void world_velocity(const Operation *operation, const Program *p, double *out) {
    put_motion(operation, p, false, 3, out);
}

static bool touches(const Program *p, const Part *part, int what) {
    return p->touching[(part->type == mjOBJ_BODY ? p->model->ngeom : 0) + part->id] & what;
}

static void contact(const Operation *operation, const Program *p, double *out) {
    EACH_PART (part, operation) *out++ = touches(p, part, TOUCHES_OTHER);
}

static void self_contact(const Operation *operation, const Program *p, double *out) {
    EACH_PART (part, operation) *out++ = touches(p, part, TOUCHES_ITSELF);
}

static void air_time(const Operation *operation, const Program *p, double *out) {
    const double *before = program_at(p, operation->memory);
    for (int i = 0; i < operation->parts.count; i++)
        out[i] = p->now->frame == 0 || touches(p, &operation->parts.items[i], TOUCHES_OTHER)
                     ? 0
                     : before[i] + p->now->period;
}

// clang-format off
#define JOINTS {{mjOBJ_JOINT}}
#define FRAMES {{mjOBJ_BODY, mjOBJ_SITE, mjOBJ_GEOM}}
#define SOLIDS {{mjOBJ_GEOM, mjOBJ_BODY}}
const Quantity quantities[] = {
    {"joint_position", JOINTS, 1, true, joint_position, "each joint's position, in rad or m"},
    {"joint_offset", JOINTS, 1, true, joint_offset, "each joint's position less its value in 'pose', in rad or m"},
    {"joint_velocity", JOINTS, 1, true, joint_velocity, "each joint's velocity, in rad/s or m/s"},
    {"torque", {{mjOBJ_ACTUATOR}}, 1, true, torque, "each actuator's output after its gear, in N m or N"},
    {"sensor", {{mjOBJ_SENSOR}}, 0, true, sensor, "the readings of the model's sensors, as MuJoCo defines them"},
    {"position", FRAMES, 3, false, position, "x, y, z in the world, in m"},
    {"orientation", FRAMES, 9, false, orientation, "its x, y and z axes in turn, as unit vectors in the world"},
    {"gravity", FRAMES, 3, false, gravity, "the unit vector that points down, along its own axes: 0, 0, -1 when level"},
    {"velocity", FRAMES, 3, false, velocity, "the linear velocity along its own axes, in m/s"},
    {"angular_velocity", FRAMES, 3, false, angular_velocity, "the angular velocity about its own axes, in rad/s"},
    {"world_velocity", FRAMES, 3, false, world_velocity, "the linear velocity along the world's axes, in m/s"},
    {"contact", SOLIDS, 1, false, contact, "1 if it touches anything but its own robot, and otherwise 0"},
    {"self_contact", SOLIDS, 1, false, self_contact, "1 if it touches its own robot, and otherwise 0"},
    {"air_time", SOLIDS, 1, false, air_time, "the seconds since its last contact, or since the start"},
    {0},
};
// clang-format on

static json_t *explain(const Program *program, const Quantity *quantity, const Parts *parts) {
    json_t *term = json_pack("{ss s[]}", "is", quantity->meaning, "of");
    if (quantity->run == joint_offset) json_object_set_new(term, "pose", json_array());
    for (int i = 0; i < parts->count; i++) {
        char name[NAME_SIZE];
        part_name(program->model, parts->items[i], name);
        json_array_append_new(json_object_get(term, "of"), json_string(name));
        if (quantity->run == joint_offset)
            json_array_append_new(json_object_get(term, "pose"),
                                  json_real(program->pose[program->model->jnt_qposadr[parts->items[i].id]]));
    }
    return term;
}

bool quantity_add(Program *program, const Quantity *quantity, Parts parts, Value *out, json_t **term,
                  Error *error) {
    const mjModel *model = program->model;
    int size = 0;
    for (int i = 0; i < parts.count && size <= MAX_OBSERVATIONS; i++)
        size += quantity->width ? quantity->width : model->sensor_dim[parts.items[i].id];
    if ((quantity->run == contact || quantity->run == self_contact || quantity->run == air_time) &&
        !program->touching)
        program->touching = memory_new((size_t)(model->ngeom + model->nbody), 1);
    *term = explain(program, quantity, &parts);
    const Operation operation = {
        .run = quantity->run, .parts = parts, .memory.size = quantity->run == air_time ? size : 0};
    return program_add(program, operation, size, out, error);
}

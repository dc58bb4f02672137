#include "actor/tasks/robot/actuator.h"

#include "actor/tasks/robot/reading.h"
#include "common/numbers.h"

// Whether its control is a target for a joint's position.
static bool is_servo(const mjModel *model, ptrdiff_t id) {
    const double gain = model->actuator_gainprm[mjNGAIN * id];
    return actuator_joint(model, id) >= 0 && model->actuator_gaintype[id] == mjGAIN_FIXED &&
           model->actuator_biastype[id] == mjBIAS_AFFINE && model->actuator_actnum[id] <= 1 &&
           model->actuator_dyntype[id] != mjDYN_INTEGRATOR && gain > 0 &&
           model->actuator_biasprm[mjNBIAS * id + 1] == -gain;
}

static void set_limits(mjtBool *limited, mjtNum *range, double a, double b) {
    *limited = true;
    range[0] = fmin(a, b);
    range[1] = fmax(a, b);
}

// A position servo in the joint's own units, as strong as the actuator was.
static void make_servo(mjModel *model, ptrdiff_t id, const Wishes wish) {
    mjtNum *gain = &model->actuator_gainprm[mjNGAIN * id];
    mjtNum *bias = &model->actuator_biasprm[mjNBIAS * id];
    mjtNum *controls = &model->actuator_ctrlrange[2 * id];
    mjtNum *forces = &model->actuator_forcerange[2 * id];
    mjtNum *gear = &model->actuator_gear[6 * id];
    mjtBool *limited = &model->actuator_forcelimited[id];
    if (model->actuator_biastype[id] == mjBIAS_NONE && model->actuator_ctrllimited[id]) {
        const Range own = *limited ? (Range){forces[0], forces[1]} : (Range){-INFINITY, INFINITY};
        set_limits(limited, forces, clamp(*gain * controls[0], own.low, own.high),
                   clamp(*gain * controls[1], own.low, own.high));
    }
    if (*limited) set_limits(limited, forces, *gear * forces[0], *gear * forces[1]);
    actuator_scale_damping(model, id, *gear * *gear); // MuJoCo reflects both through the gear
    model->actuator_armature[id] *= *gear * *gear;
    *gear = 1;
    model->actuator_gaintype[id] = mjGAIN_FIXED;
    model->actuator_biastype[id] = mjBIAS_AFFINE;
    *gain = wish[KP];
    mju_copy3(bias, (mjtNum[]){0, -wish[KP], -wish[KD]});
    const ptrdiff_t joint = actuator_joint(model, id);
    model->actuator_ctrllimited[id] = model->jnt_limited[joint];
    mju_copy(controls, &model->jnt_range[2 * joint], 2);
}

static bool equip(mjModel *model, ptrdiff_t id, const char *name, const Wishes wish, Error *error) {
    if (isnan(wish[KP]) != isnan(wish[KD]))
        return refuse(error, "PD control of '%s' needs both kp and kd, as in 'actions: {kp: 30, kd: 0.5}'",
                      name);
    if (!isnan(wish[KP])) {
        if (actuator_joint(model, id) < 0 || model->actuator_dyntype[id] != mjDYN_NONE)
            return refuse(
                error,
                "PD control needs a plain motor or servo on a hinge or slide, and '%s' is none; give "
                "kp and kd to the others by name, as in 'kp: {knee: 30}'",
                name);
        make_servo(model, id, wish);
    }
    if (!isnan(wish[TORQUE_LIMIT])) {
        const double limit = wish[TORQUE_LIMIT] / actuator_leverage(model, (int)id);
        set_limits(&model->actuator_forcelimited[id], &model->actuator_forcerange[2 * id], -limit, limit);
    }
    return true;
}

static json_t *pair_if(bool given, const mjtNum *range, double factor) {
    const double a = range[0] * factor;
    const double b = range[1] * factor;
    return given ? json_pack("[ff]", fmin(a, b), fmax(a, b)) : nullptr;
}

// What the robot must do with the action.
static json_t *explain(const mjModel *model, ptrdiff_t id, const char *name) {
    const double gear = actuator_leverage(model, (int)id);
    const mjtNum *bias = &model->actuator_biasprm[mjNBIAS * id];
    const double gain = model->actuator_gainprm[mjNGAIN * id] * gear;
    json_t *use = json_pack("{ss}", "name", name);
    char joint[NAME_SIZE];
    if (actuator_joint(model, id) >= 0) {
        part_name(model, (Part){mjOBJ_JOINT, actuator_joint(model, id)}, joint);
        json_object_set_new(use, "joint", json_string(joint));
    }
    if (is_servo(model, id) && gear == 1 && bias[0] == 0)
        json_object_update_new(use, json_pack("{ss sf sf}", "is",
                                              "torque = kp * (action - position) - kd * velocity", "kp", gain,
                                              "kd", 0 - bias[2]));
    else if (model->actuator_gaintype[id] == mjGAIN_FIXED && model->actuator_biastype[id] == mjBIAS_NONE &&
             model->actuator_dyntype[id] == mjDYN_NONE)
        json_object_update_new(use, json_pack("{ss sf}", "is", "torque = gain * action", "gain", gain));
    else
        json_object_set_new(use, "is", json_string("the control of the model's actuator"));
    json_object_update_new(
        use, json_pack("{so* so*}", "action_limits",
                       pair_if(model->actuator_ctrllimited[id], &model->actuator_ctrlrange[2 * id], 1),
                       "torque_limits",
                       pair_if(model->actuator_forcelimited[id], &model->actuator_forcerange[2 * id], gear)));
    const ptrdiff_t driven = actuator_joint(model, id);
    if (driven >= 0 && model->jnt_actfrclimited[driven])
        json_object_set_new(use, "joint_torque_limits",
                            pair_if(true, &model->jnt_actfrcrange[2 * driven], 1));
    return use;
}

double actuator_rest(const mjModel *model, ptrdiff_t id, int key, const mjtNum *pose) {
    if (is_servo(model, id))
        return model->actuator_gear[6 * id] * pose[model->jnt_qposadr[actuator_joint(model, id)]];
    return key < 0 ? 0 : model->key_ctrl[key * model->nu + id];
}

static bool describe(const mjModel *model, ptrdiff_t id, const char *name, double range, int key,
                     const mjtNum *pose, Description *description, Error *error) {
    const mjtNum *controls = &model->actuator_ctrlrange[2 * id];
    double centre = actuator_rest(model, id, key, pose);
    if (isnan(range)) {
        if (!(controls[0] < controls[1]))
            return refuse(
                error,
                "the action '%s' has no range; give its actuator a ctrlrange in the model, or say how "
                "far it may go from the keyframe, as in 'actions: {range: 0.5}'",
                name);
        centre = (controls[0] + controls[1]) / 2;
        range = (controls[1] - controls[0]) / 2;
    }
    description_add_action(description, name, centre, range);
    json_array_append_new(json_object_get(description->recipe, "actions"), explain(model, id, name));
    return true;
}

bool actuator_prepare(mjModel *model, int id, const Wishes wish, int key, const mjtNum *pose,
                      Description *description, Error *error) {
    char name[NAME_SIZE];
    part_name(model, (Part){mjOBJ_ACTUATOR, id}, name);
    return equip(model, id, name, wish, error) &&
           describe(model, id, name, wish[RANGE], key, pose, description, error);
}

#include "actor/tasks/robot/actions.h"

#include <stdlib.h>
#include <string.h>

static const PartTypes actuator_type = {{mjOBJ_ACTUATOR}};

// What the file says of each actuator. Whatever it leaves out is NaN.
enum { RANGE, KP, KD, TORQUE_LIMIT, SETTINGS };
typedef double Wishes[SETTINGS];

// One number for all, a list in the order of the actions, or a mapping from names.
static bool read_setting(const Node *node, const mjModel *model, const Parts *driven, int setting,
                         Wishes *wishes, Error *error) {
    if (!node) return true;
    if (node->kind == NODE_LIST && node->count != driven->count)
        return node_refuse(node, error, "%s has %d numbers for %d actions", node->key, node->count,
                           driven->count);
    const double low = setting == KD || setting == KP ? 0 : 1e-9;
    bool ok = true;
    for (int i = 0; ok && node->kind != NODE_MAP && i < driven->count; i++)
        ok = read_number(list_item(node, i), low, LARGEST, &wishes[driven->items[i].id][setting], error);
    for (int i = 0; ok && node->kind == NODE_MAP && i < node->count; i++) {
        const Node *entry = &node->items[i];
        Parts named = {0};
        ok = parts_select(&named, model, actuator_type, entry->key, error) || node_blame(entry, error);
        for (int k = 0; ok && k < named.count; k++)
            ok = read_number(entry, low, LARGEST, &wishes[named.items[k].id][setting], error);
        free(named.items);
    }
    return ok;
}

// The hinge or slide that an actuator drives, or -1.
static int joint_of(const mjModel *model, ptrdiff_t id) {
    const int joint = model->actuator_trnid[2 * id];
    const bool direct =
        model->actuator_trntype[id] == mjTRN_JOINT || model->actuator_trntype[id] == mjTRN_JOINTINPARENT;
    return direct && joint_is_scalar(model, joint) ? joint : -1;
}

// Whether its control is a target for a joint's position.
static bool is_servo(const mjModel *model, ptrdiff_t id) {
    const double gain = model->actuator_gainprm[mjNGAIN * id];
    return joint_of(model, id) >= 0 && model->actuator_gaintype[id] == mjGAIN_FIXED &&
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
    *gear = 1;
    model->actuator_gaintype[id] = mjGAIN_FIXED;
    model->actuator_biastype[id] = mjBIAS_AFFINE;
    *gain = wish[KP];
    mju_copy3(bias, (mjtNum[]){0, -wish[KP], -wish[KD]});
    const ptrdiff_t joint = joint_of(model, id);
    model->actuator_ctrllimited[id] = model->jnt_limited[joint];
    mju_copy(controls, &model->jnt_range[2 * joint], 2);
}

static bool equip(mjModel *model, ptrdiff_t id, const char *name, const Wishes wish, Error *error) {
    if (isnan(wish[KP]) != isnan(wish[KD]))
        return refuse(error, "PD control of '%s' needs both kp and kd, as in 'actions: {kp: 30, kd: 0.5}'",
                      name);
    if (!isnan(wish[KP])) {
        if (joint_of(model, id) < 0 || model->actuator_dyntype[id] != mjDYN_NONE)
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
    return given ? json_pack("[ff]", fmin(a, b), fmax(a, b)) : NULL;
}

// What the robot must do with the action.
static json_t *explain(const mjModel *model, ptrdiff_t id, const char *name) {
    const double gear = actuator_leverage(model, (int)id);
    const mjtNum *bias = &model->actuator_biasprm[mjNBIAS * id];
    const double gain = model->actuator_gainprm[mjNGAIN * id] * gear;
    json_t *use = json_pack("{ss}", "name", name);
    char joint[NAME_SIZE];
    if (joint_of(model, id) >= 0) {
        part_name(model, (Part){mjOBJ_JOINT, joint_of(model, id)}, joint);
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
    return use;
}

static bool describe(const mjModel *model, ptrdiff_t id, const char *name, double range, int key,
                     const mjtNum *pose, Description *description, Error *error) {
    const mjtNum *controls = &model->actuator_ctrlrange[2 * id];
    double centre = key < 0 ? 0 : model->key_ctrl[key * model->nu + id];
    if (is_servo(model, id))
        centre = model->actuator_gear[6 * id] * pose[model->jnt_qposadr[joint_of(model, id)]];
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

static bool choose(Parts *driven, const Node *node, const mjModel *model, Error *error) {
    if (!read_mapping(node, KEYS("of", "range", "kp", "kd", "torque_limit"), error) ||
        !parts_read(driven, model, actuator_type, node_find(node, "of"), error))
        return false;
    for (int i = 0; node_find(node, "of") && i < driven->count; i++)
        for (int k = 0; k < i; k++)
            if (driven->items[k].id == driven->items[i].id)
                return node_refuse(node_find(node, "of"), error, "the actuator '%s' is named twice",
                                   mj_id2name(model, mjOBJ_ACTUATOR, driven->items[i].id));
    return true;
}

bool actions_read(Actions *actions, const Node *root, mjModel *model, int key, double longest_delay,
                  Program *program, Description *description, Error *error) {
    const Node *node = node_find(root, "actions");
    const Parts *driven = &actions->actuators;
    if (!choose(&actions->actuators, node, model, error)) return false;
    Wishes *wishes = memory_new((size_t)model->nu, sizeof *wishes);
    for (int i = 0; i < model->nu; i++) mju_fill(wishes[i], NAN, SETTINGS);
    const char *const *keys = KEYS("range", "kp", "kd", "torque_limit");
    bool ok = true;
    for (int i = 0; ok && i < SETTINGS; i++)
        ok = read_setting(node_find(node, keys[i]), model, driven, i, wishes, error);
    for (int i = 0; ok && i < driven->count; i++) {
        const int id = driven->items[i].id;
        char name[NAME_SIZE];
        part_name(model, driven->items[i], name);
        ok = (equip(model, id, name, wishes[id], error) &&
              describe(model, id, name, wishes[id][RANGE], key, program->pose, description, error)) ||
             node_blame(node ? node : node_find(root, "model"), error);
    }
    free(wishes);
    if (!ok || !program_reserve(program, driven->count, &actions->latest, error)) return false;
    program_bind(program, "action", actions->latest,
                 json_pack("{s{ss}}", "action", "is",
                           "the last action, with each one's range mapped to -1 to 1; 0 at the start"));
    actions->steps = (int)lround(program->now->period / model->opt.timestep);
    actions->kept = (int)(longest_delay / program->now->period) + 3;
    actions->targets = memory_new((size_t)actions->kept * (size_t)driven->count, sizeof(double));
    return true;
}

void actions_clear(Actions *actions) {
    free(actions->actuators.items);
    free(actions->targets);
}

static double *targets_of(const Actions *actions, int64_t frame) {
    return actions->targets + (frame + actions->kept) % actions->kept * actions->actuators.count;
}

static void send(const Actions *actions, int64_t frame, mjData *data) {
    const double *targets = targets_of(actions, frame);
    for (int i = 0; i < actions->actuators.count; i++)
        data->ctrl[actions->actuators.items[i].id] = targets[i];
}

void actions_start(Actions *actions, const Description *description, const Program *program, mjData *data) {
    for (int frame = 0; frame < actions->kept; frame++)
        for (int i = 0; i < description->action_count; i++)
            targets_of(actions, frame)[i] = description->actions[i].centre;
    mju_zero(program_at(program, actions->latest), actions->latest.size);
    send(actions, 0, data);
}

void actions_play(Actions *actions, const Description *description, const Program *program,
                  const double *action, int delay, Physics *physics) {
    double *targets = targets_of(actions, program->now->frame);
    for (int i = 0; i < description->action_count; i++) {
        const ActionField *field = &description->actions[i];
        targets[i] = clamp(action[i], field->centre - field->scale, field->centre + field->scale);
        program_at(program, actions->latest)[i] = (targets[i] - field->centre) / field->scale;
    }
    const int late = delay % actions->steps; // steps that still have the action before
    if (late) physics_step(physics, late);
    send(actions, program->now->frame - delay / actions->steps, physics->data);
    physics_step(physics, actions->steps - late);
}

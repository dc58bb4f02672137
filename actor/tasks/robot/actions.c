#include "actor/tasks/robot/actions.h"

#include "actor/tasks/robot/actuator.h"

#include <stdlib.h>

static const PartTypes actuator_type = {{mjOBJ_ACTUATOR}};

// One number for all, a list in the order of the actions, or a mapping from names.
static bool read_setting(const Node *node, const mjModel *model, const Parts *driven, int setting,
                         Wishes *wishes, Error *error) {
    if (!node) return true;
    if (node->kind == NODE_LIST && node->count != driven->count)
        return node_refuse(node, error, "%s has %d numbers for %d actions", node->key, node->count,
                           driven->count);
    const double low = setting == KD ? 0 : 1e-9;
    bool ok = true;
    for (int i = 0; ok && node->kind != NODE_MAP && i < driven->count; i++)
        ok = read_number(list_item(node, i), low, LARGEST, &wishes[driven->items[i].id][setting], error);
    for (int i = 0; ok && node->kind == NODE_MAP && i < node->count; i++) {
        const Node *entry = &node->items[i];
        Parts named = {0};
        ok = parts_select(&named, model, actuator_type, entry->key, error) || node_blame(entry, error);
        bool used = false;
        for (int k = 0; ok && k < named.count; k++) {
            ok = read_number(entry, low, LARGEST, &wishes[named.items[k].id][setting], error);
            used |= parts_have(driven, named.items[k]);
        }
        ok = ok && (used || node_refuse(entry, error, "%s is for actions only, and 'of' leaves out '%s'",
                                        node->key, entry->key));
        free(named.items);
    }
    return ok;
}

bool actions_read(Actions *actions, const Node *root, mjModel *model, int key, double longest_delay,
                  Program *program, Description *description, Error *error) {
    const Node *node = node_find(root, "actions");
    const Parts *driven = &actions->actuators;
    if (!read_mapping(node, KEYS("of", "range", "kp", "kd", "torque_limit"), error) ||
        !parts_read(&actions->actuators, model, actuator_type, node_find(node, "of"), error))
        return false;
    Wishes *wishes = memory_new((size_t)model->nu, sizeof *wishes);
    for (int i = 0; i < model->nu; i++) mju_fill(wishes[i], NAN, SETTINGS);
    const char *const *keys = KEYS("range", "kp", "kd", "torque_limit");
    bool ok = true;
    for (int i = 0; ok && i < SETTINGS; i++)
        ok = read_setting(node_find(node, keys[i]), model, driven, i, wishes, error);
    for (int i = 0; ok && i < driven->count; i++) {
        const int id = driven->items[i].id;
        ok = actuator_prepare(model, id, wishes[id], key, program->pose, description, error) ||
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
    actions->rest = memory_new((size_t)driven->count, sizeof(double));
    for (int i = 0; i < driven->count; i++)
        actions->rest[i] = action_within(&description->actions[i],
                                         actuator_rest(model, driven->items[i].id, key, program->pose));
    return true;
}

void actions_clear(Actions *actions) {
    free(actions->actuators.items);
    free(actions->targets);
    free(actions->rest);
}

static double *targets_of(const Actions *actions, int64_t frame) {
    return actions->targets + (frame + actions->kept) % actions->kept * actions->actuators.count;
}

static void send(const Actions *actions, int64_t frame, mjData *data) {
    const double *targets = targets_of(actions, frame);
    for (int i = 0; i < actions->actuators.count; i++)
        data->ctrl[actions->actuators.items[i].id] = targets[i];
}

void actions_start(Actions *actions, const Program *program, mjData *data) {
    for (int frame = 0; frame < actions->kept; frame++)
        mju_copy(targets_of(actions, frame), actions->rest, actions->actuators.count);
    mju_zero(program_at(program, actions->latest), actions->latest.size);
    send(actions, 0, data);
}

void actions_play(Actions *actions, const Description *description, const Program *program,
                  const double *action, int delay, Physics *physics) {
    double *targets = targets_of(actions, program->now->frame);
    for (int i = 0; i < description->action_count; i++) {
        const ActionField *field = &description->actions[i];
        targets[i] = action_within(field, action[i]);
        program_at(program, actions->latest)[i] = (targets[i] - field->centre) / field->scale;
    }
    const int late = delay % actions->steps; // steps that still have the action before
    if (late) physics_step(physics, late);
    send(actions, program->now->frame - delay / actions->steps, physics->data);
    physics_step(physics, actions->steps - late);
}

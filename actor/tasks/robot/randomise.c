#include "actor/tasks/robot/randomise.h"

#include <stdlib.h>

#define LONGEST_DELAY 1.0

static void scale_mass(mjModel *model, ptrdiff_t body, double factor) {
    model->body_mass[body] *= factor;
    mju_scl3(&model->body_inertia[3 * body], &model->body_inertia[3 * body], factor);
}

static void add_payload(mjModel *model, ptrdiff_t body, double kilograms) {
    model->body_mass[body] += kilograms;
}

static void scale_friction(mjModel *model, ptrdiff_t geom, double factor) {
    model->geom_friction[3 * geom] *= factor;
}

static void scale_pair(mjModel *model, ptrdiff_t pair, double factor) {
    mju_scl(&model->pair_friction[5 * pair], &model->pair_friction[5 * pair], factor, 2);
}

static void scale_gains(mjModel *model, ptrdiff_t actuator, double factor) {
    mjtNum *gain = &model->actuator_gainprm[mjNGAIN * actuator];
    mjtNum *bias = &model->actuator_biasprm[mjNBIAS * actuator];
    const int gain_type = model->actuator_gaintype[actuator];
    if (gain_type == mjGAIN_FIXED || gain_type == mjGAIN_AFFINE) mju_scl3(gain, gain, factor);
    if (model->actuator_biastype[actuator] == mjBIAS_AFFINE) mju_scl3(bias, bias, factor);
}

// A joint's damping and armature include what its actuators add.
static void scale_damping(mjModel *model, ptrdiff_t joint, double factor) {
    const ptrdiff_t dof = model->jnt_dofadr[joint];
    model->dof_damping[dof] *= factor;
    mju_scl(&model->dof_dampingpoly[mjNPOLY * dof], &model->dof_dampingpoly[mjNPOLY * dof], factor, mjNPOLY);
    for (int i = 0; model->jnt_actuatorid[joint] != -1 && i < model->nactuator; i++)
        if (actuator_joint(model, i) == joint) actuator_scale_damping(model, i, factor);
}

static void scale_armature(mjModel *model, ptrdiff_t joint, double factor) {
    model->dof_armature[model->jnt_dofadr[joint]] *= factor;
    for (int i = 0; model->jnt_actuatorid[joint] != -1 && i < model->nactuator; i++)
        if (actuator_joint(model, i) == joint) model->actuator_armature[i] *= factor;
}

static const struct {
    const char *name;
    void (*change)(mjModel *model, ptrdiff_t id, double draw);
    double lowest, plain;
    mjtObj type;
    bool one_draw; // for all its parts: a contact takes the larger of two frictions
} properties[PROPERTIES] = {
    {"mass", scale_mass, 1e-3, 1, mjOBJ_BODY, false},
    {"payload", add_payload, 0, 0, mjOBJ_BODY, false},
    {"friction", scale_friction, 0, 1, mjOBJ_GEOM, true},
    {"gains", scale_gains, 0, 1, mjOBJ_ACTUATOR, false},
    {"damping", scale_damping, 0, 1, mjOBJ_JOINT, false},
    {"armature", scale_armature, 0, 1, mjOBJ_JOINT, false},
};

static bool read_variation(Variation *variation, const Node *node, const char *const *keys, double low,
                           double high, Error *error) {
    const Node *range = nullptr;
    return read_entry(node, keys, &range, error) && read_range(range, low, high, &variation->range, error) &&
           read_number(node_find(node, "widen"), 0, 1e12, &variation->widen, error);
}

// A pair that the model lists has a friction of its own, and follows either of its geoms.
static void add_pairs(Parts *geoms, const mjModel *model) {
    for (int i = 0; i < model->npair; i++)
        if (parts_have(geoms, (Part){mjOBJ_GEOM, model->pair_geom1[i]}) ||
            parts_have(geoms, (Part){mjOBJ_GEOM, model->pair_geom2[i]}))
            parts_add(geoms, (Part){mjOBJ_PAIR, i});
}

static bool read_property(Variation *variation, int index, const Node *node, const mjModel *model,
                          Error *error) {
    const Node *of = node_find(node, "of");
    return read_variation(variation, node, KEYS("range", "of", "widen"), properties[index].lowest, LARGEST,
                          error) &&
           (of || properties[index].change != add_payload ||
            node_refuse(node, error,
                        "a payload needs a body, as in 'payload: {range: [0, 1], of: trunk}'")) &&
           parts_read(&variation->parts, model, (PartTypes){{properties[index].type}}, of, error);
}

static bool read_push(Randomisation *r, const Node *node, const mjModel *model, Error *error) {
    const Node *of = node_find(node, "of");
    Parts bodies = {0};
    r->push_every = (Range){2, 6};
    const bool ok =
        read_variation(&r->push, node, KEYS("range", "every", "of", "widen"), 0, LARGEST, error) &&
        read_range(node_find(node, "every"), 0, LARGEST, &r->push_every, error) &&
        parts_read(&bodies, model, (PartTypes){{mjOBJ_BODY}}, of, error);
    for (int i = 0; i < bodies.count; i++) {
        const int joint = model->body_jntadr[bodies.items[i].id];
        if (joint >= 0 && model->jnt_type[joint] == mjJNT_FREE)
            parts_add(&r->push.parts, (Part){mjOBJ_JOINT, joint});
    }
    free(bodies.items);
    return ok &&
           (r->push.parts.count > 0 || node_refuse(node, error, "a push needs a body with a free joint"));
}

bool randomise_read(Randomisation *r, const Node *node, const mjModel *model, Error *error) {
    const char *keys[PROPERTIES + 3] = {"delay", "push"};
    for (int i = 0; i < PROPERTIES; i++) keys[2 + i] = properties[i].name;
    if (!read_mapping(node, keys, error)) return false;
    for (int i = 0; i < PROPERTIES; i++) {
        const Node *entry = node_find(node, properties[i].name);
        if (entry && !read_property(&r->properties[i], i, entry, model, error)) return false;
        if (properties[i].change == scale_friction) add_pairs(&r->properties[i].parts, model);
    }
    const Node *delay = node_find(node, "delay");
    const Node *push = node_find(node, "push");
    return (!delay || read_variation(&r->delay, delay, KEYS("range", "widen"), 0, LONGEST_DELAY, error)) &&
           (!push || read_push(r, push, model, error));
}

void randomise_clear(Randomisation *r) {
    for (int i = 0; i < PROPERTIES; i++) free(r->properties[i].parts.items);
    free(r->push.parts.items);
}

static double draw(const Variation *variation, double plain, const Moment *now, uint64_t key, int index) {
    return chance_within(chance_widen(variation->range, plain, variation->widen, now), key, index);
}

// MuJoCo also measures the model anew, over what its <statistic> says to cameras.
static void derive_constants(mjModel *model, mjData *scratch) {
    mjStatistic declared = model->stat;
    mj_resetData(model, scratch);
    mj_setConst(model, scratch);
    declared.meaninertia = model->stat.meaninertia;
    model->stat = declared;
}

void randomise_model(const Randomisation *r, const Moment *now, mjModel *model, mjData *scratch) {
    bool changed = false;
    for (int i = 0; i < PROPERTIES; i++) {
        const Variation *variation = &r->properties[i];
        const uint64_t key = chance_key(now, CHANCE_MODEL, i);
        for (int k = 0; k < variation->parts.count; k++) {
            const Part part = variation->parts.items[k];
            const double drawn =
                draw(variation, properties[i].plain, now, key, properties[i].one_draw ? 0 : k);
            (part.type == mjOBJ_PAIR ? scale_pair : properties[i].change)(model, part.id, drawn);
        }
        changed |= variation->parts.count > 0;
    }
    if (changed) derive_constants(model, scratch);
}

int randomise_delay(const Randomisation *r, const Moment *now, const mjModel *model) {
    return (int)lround(draw(&r->delay, 0, now, chance_key(now, CHANCE_DELAY, 0), 0) / model->opt.timestep);
}

bool randomise_push(Randomisation *r, const Moment *now, const mjModel *model, mjData *data) {
    if (r->push.parts.count == 0 || (now->frame > 0 && now->frame < r->push_due)) return false;
    const uint64_t key = chance_key(now, CHANCE_PUSH, 0);
    r->push_due = chance_next(r->push_every, key, 0, now);
    for (int i = 0; now->frame > 0 && i < r->push.parts.count; i++) {
        const double speed = draw(&r->push, 0, now, key, 1 + 2 * i);
        const double heading = chance_within((Range){-M_PI, M_PI}, key, 2 + 2 * i);
        mjtNum *velocity = &data->qvel[model->jnt_dofadr[r->push.parts.items[i].id]];
        velocity[0] += speed * cos(heading);
        velocity[1] += speed * sin(heading);
    }
    return now->frame > 0;
}

#include "actor/tasks/robot/parts.h"

#include "actor/tasks/robot/reading.h"
#include "common/text.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int count_of(const mjModel *model, mjtObj type) {
    switch (type) {
    case mjOBJ_BODY:
        return (int)model->nbody;
    case mjOBJ_JOINT:
        return (int)model->njnt;
    case mjOBJ_GEOM:
        return (int)model->ngeom;
    case mjOBJ_SITE:
        return (int)model->nsite;
    case mjOBJ_ACTUATOR:
        return (int)model->nactuator;
    case mjOBJ_SENSOR:
        return (int)model->nsensor;
    case mjOBJ_KEY:
        return (int)model->nkey;
    default:
        return 0;
    }
}

static const char *type_name(mjtObj type) {
    return type == mjOBJ_KEY ? "keyframe" : mju_type2Str((int)type);
}

bool joint_is_scalar(const mjModel *model, int joint) {
    return model->jnt_type[joint] == mjJNT_HINGE || model->jnt_type[joint] == mjJNT_SLIDE;
}

int actuator_joint(const mjModel *model, ptrdiff_t actuator) {
    const int joint = model->actuator_trnid[2 * actuator];
    const int type = model->actuator_trntype[actuator];
    return (type == mjTRN_JOINT || type == mjTRN_JOINTINPARENT) && joint_is_scalar(model, joint) ? joint : -1;
}

void actuator_scale_damping(mjModel *model, ptrdiff_t actuator, double factor) {
    mjtNum *higher = &model->actuator_dampingpoly[mjNPOLY * actuator];
    model->actuator_damping[actuator] *= factor;
    mju_scl(higher, higher, factor, mjNPOLY);
}

double actuator_leverage(const mjModel *model, int actuator) {
    const mjtNum *gear = &model->actuator_gear[6 * (ptrdiff_t)actuator];
    return mju_isZero(gear + 1, 5) ? gear[0] : mju_norm(gear, 6); // a thruster's gear is also its direction
}

// A task file's joints are those with one number.
static bool is_usable(const mjModel *model, Part part) {
    return part.type != mjOBJ_JOINT || joint_is_scalar(model, part.id);
}

void parts_add(Parts *parts, Part part) {
    parts->items = memory_reserve(parts->items, &parts->room, (size_t)parts->count + 1, sizeof part);
    parts->items[parts->count++] = part;
}

void parts_add_all(Parts *parts, const mjModel *model, mjtObj type) {
    for (Part part = {type, 0}; part.id < count_of(model, type); part.id++)
        if (is_usable(model, part)) parts_add(parts, part);
}

bool parts_have(const Parts *parts, Part part) {
    for (int i = 0; i < parts->count; i++)
        if (parts->items[i].type == part.type && parts->items[i].id == part.id) return true;
    return false;
}

static bool not_found(const mjModel *model, PartTypes types, const char *name, Error *error) {
    char kinds[64] = "";
    Nearest nearest = {.typed = name};
    for (const mjtObj *type = types.of; *type; type++) {
        snprintf(kinds + strlen(kinds), sizeof kinds - strlen(kinds), "%s%s", *kinds ? " or " : "",
                 *type == mjOBJ_JOINT ? "hinge or slide joint" : type_name(*type));
        for (Part part = {*type, 0}; part.id < count_of(model, *type); part.id++) {
            const char *own = mj_id2name(model, (int)*type, part.id);
            if (own && is_usable(model, part)) nearest_offer(&nearest, own);
        }
    }
    if (!nearest.best) return refuse(error, "the model has no %s '%s', nor any with a name", kinds, name);
    return refuse(error, "the model has no %s '%s'; the nearest is '%s'", kinds, name, nearest.best);
}

static void add_matches(Parts *parts, const mjModel *model, mjtObj type, const char *name) {
    const Part exact = {type, mj_name2id(model, (int)type, name)};
    if (exact.id >= 0 && is_usable(model, exact)) parts_add(parts, exact);
    for (Part part = {type, 0}; exact.id < 0 && part.id < count_of(model, type); part.id++) {
        const char *own = mj_id2name(model, (int)type, part.id);
        if (own && is_usable(model, part) && fnmatch(name, own, 0) == 0) parts_add(parts, part);
    }
}

bool parts_select(Parts *parts, const mjModel *model, PartTypes types, const char *name, Error *error) {
    for (int i = 0; types.of[i]; i++) {
        const size_t length = strlen(type_name(types.of[i]));
        if (strncmp(name, type_name(types.of[i]), length) != 0 || name[length] != ':') continue;
        name += length + 1;
        types = (PartTypes){{types.of[i]}};
        break;
    }
    const int before = parts->count;
    for (int i = 0; types.of[i] && parts->count == before; i++) add_matches(parts, model, types.of[i], name);
    if (parts->count > MAX_OBSERVATIONS) return refuse(error, "more than %d parts", MAX_OBSERVATIONS);
    return parts->count > before || not_found(model, types, name, error);
}

bool parts_read(Parts *parts, const mjModel *model, PartTypes types, const Node *node, Error *error) {
    if (!node) parts_add_all(parts, model, types.of[0]);
    if (node && (node->kind == NODE_MAP || list_length(node) == 0))
        return node_refuse(node, error, "%s must be a name, or a list of names", node->key);
    for (int i = 0; i < list_length(node); i++) {
        const char *name = nullptr;
        if (!read_text(list_item(node, i), &name, error)) return false;
        const int before = parts->count;
        if (!parts_select(parts, model, types, name, error)) return node_blame(list_item(node, i), error);
        for (const Part *part = parts->items + before; part < parts->items + parts->count; part++)
            if (parts_have(&(Parts){.items = parts->items, .count = before}, *part))
                return node_refuse(list_item(node, i), error, "the %s '%s' is named twice",
                                   type_name(part->type), mj_id2name(model, (int)part->type, part->id));
    }
    return true;
}

bool part_read(int *id, const mjModel *model, mjtObj type, const Node *node, Error *error) {
    if (!node) return true;
    Parts parts = {0};
    const bool ok = parts_read(&parts, model, (PartTypes){{type}}, node, error) &&
                    (parts.count == 1 || node_refuse(node, error, "%s must name one %s, not %d", node->key,
                                                     type_name(type), parts.count));
    if (ok) *id = parts.items[0].id;
    free(parts.items);
    return ok;
}

void part_name(const mjModel *model, Part part, char name[NAME_SIZE]) {
    const char *own = mj_id2name(model, (int)part.type, part.id);
    json_t *unicode = json_string(own);
    if (own && unicode && strlen(own) < NAME_SIZE)
        snprintf(name, NAME_SIZE, "%s", own);
    else
        snprintf(name, NAME_SIZE, "%s %d", type_name(part.type), part.id);
    json_decref(unicode);
}

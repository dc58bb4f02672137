// The parts of a model that a task file names.
#pragma once

#include "common/description.h"
#include "common/document.h"

#include <mujoco/mujoco.h>

typedef struct {
    mjtObj type;
    int id;
} Part;

typedef struct {
    Part *items;
    int count;
    size_t room;
} Parts;

// The types of part that a name may mean, in the order that they are tried. The rest is mjOBJ_UNKNOWN.
typedef struct {
    mjtObj of[4];
} PartTypes;

// These append to `parts`, which starts zeroed. The caller frees `parts->items`.
void parts_add(Parts *parts, Part part);
void parts_add_all(Parts *parts, const mjModel *model, mjtObj type);

bool parts_have(const Parts *parts, Part part);

// `name` may have wildcards, which match in the model's order, and may start with a type: "site:tip".
bool parts_select(Parts *parts, const mjModel *model, PartTypes types, const char *name, Error *error);

// A name or a list of names, with no part twice. If `node` is nullptr, all parts of the first type.
bool parts_read(Parts *parts, const mjModel *model, PartTypes types, const Node *node, Error *error);

// The one part that `node` names. If `node` is nullptr, `*id` stays.
bool part_read(int *id, const mjModel *model, mjtObj type, const Node *node, Error *error);

// Its own name if it has one that fits, and otherwise one such as "joint 3".
void part_name(const mjModel *model, Part part, char name[NAME_SIZE]);

// Whether it is a hinge or a slide.
bool joint_is_scalar(const mjModel *model, int joint);

// The hinge or slide that an actuator drives, or -1.
int actuator_joint(const mjModel *model, ptrdiff_t actuator);

// Of the passive damping that the actuator gives its joint or tendon.
void actuator_scale_damping(mjModel *model, ptrdiff_t actuator, double factor);

// What turns an actuator's force into the torque or force that it delivers.
double actuator_leverage(const mjModel *model, int actuator);

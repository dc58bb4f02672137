// The `randomise` section: how the robot differs from one episode to the next, and how it is pushed.
#pragma once

#include "actor/tasks/robot/chance.h"
#include "actor/tasks/robot/parts.h"

enum { PROPERTIES = 6 };

typedef struct {
    Range range;
    double widen;
    Parts parts; // none if the file does not ask for it
} Variation;

typedef struct {
    Variation properties[PROPERTIES];
    Variation delay; // seconds
    Variation push;  // m/s; its parts are free joints
    Range push_every;
    int64_t push_due;
} Randomisation;

bool randomise_read(Randomisation *randomisation, const Node *node, const mjModel *model, Error *error);
void randomise_clear(Randomisation *randomisation);

// Changes a model that is as the task file left it. `scratch` is overwritten.
void randomise_model(const Randomisation *randomisation, const Moment *now, mjModel *model, mjData *scratch);

// In steps of physics.
int randomise_delay(const Randomisation *randomisation, const Moment *now, const mjModel *model);

// Before each frame. True if it changed a velocity.
bool randomise_push(Randomisation *randomisation, const Moment *now, const mjModel *model, mjData *data);

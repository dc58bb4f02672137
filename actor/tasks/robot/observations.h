// The `observations` section.
#pragma once

#include "actor/tasks/robot/program.h"

typedef struct Observed Observed;

typedef struct {
    Observed *items; // the policy's first
    int count;
    double *latest; // the whole observation, which holds its own history
    int size;
} Observations;

bool observations_read(Observations *observations, const Node *node, Program *program,
                       Description *description, Error *error);
void observations_clear(Observations *observations);

// Once in each frame.
void observations_take(Observations *observations, const Program *program, double *out);

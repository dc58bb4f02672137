// What an expression can read from the simulation.
#pragma once

#include "actor/tasks/robot/program.h"

typedef struct {
    const char *name;
    PartTypes types;
    int width;       // numbers for each part; 0 is a sensor's own count
    bool may_be_all; // without a list of parts, it is of all of them
    Run *run;
    const char *meaning;
} Quantity;

// Ends with one that has no name.
extern const Quantity quantities[];

// Takes over `parts`. `*term` is a new reference, to its explanation.
bool quantity_add(Program *program, const Quantity *quantity, Parts parts, Value *out, json_t **term,
                  Error *error);

// What an expression can do with values: arithmetic, and the shapes that rewards are made of.
#pragma once

#include "actor/tasks/robot/program.h"

typedef struct {
    const char *name; // an operator's is its sign
    const char *arguments;
    int count;
    bool reduces; // to one number; otherwise it works number by number
    Run *run;
    double (*each)(const double *arguments); // for a `run` that is the same for many functions
} Function;

// Ends with one that has no name.
extern const Function functions[];

const Function *function_find(const char *name);

// The arguments must have one size, except those that are single numbers.
bool function_add(Program *program, const Function *function, const Value *arguments, Value *out,
                  Error *error);

// A value made of other numbers of the program: the `id`s of `places`, which it takes over.
bool function_gather(Program *program, Parts places, Value *out, Error *error);

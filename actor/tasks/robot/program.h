// All of a task file's expressions, as one list of operations on one array of numbers. Names are resolved
// when it is built, and running it allocates nothing.
#pragma once

#include "actor/tasks/robot/chance.h"
#include "actor/tasks/robot/parts.h"

enum { MAX_ARGUMENTS = 4, MAX_PROGRAM_NUMBERS = 1 << 20 };

// Itself is the same tree of bodies.
enum { TOUCHES_OTHER = 1, TOUCHES_ITSELF = 2 };

// A stretch of the program's numbers.
typedef struct {
    int at, size;
} Value;

typedef struct Program Program;
typedef struct Operation Operation;
typedef void Run(const Operation *operation, const Program *program, double *out);

struct Operation {
    Run *run;
    const void *definition; // for `run`
    Value out, in[MAX_ARGUMENTS];
    Parts parts;
    // An operation may look back at what `remembered` was a frame ago, which is kept in `memory`.
    Value remembered, memory;
    bool once; // in a frame: it keeps the value that the reward saw
};

// What a name stands for. `terms` explains the quantities behind it, for whoever has to build it on a robot.
typedef struct {
    char name[NAME_SIZE];
    Value value;
    json_t *terms;
} Binding;

struct Program {
    const mjModel *model;
    const mjData *data;
    const mjtNum *pose; // the keyframe's qpos
    const Moment *now;
    uint8_t *touching; // TOUCHES_ flags by geom, then by body; nullptr unless an expression asks

    double *numbers;
    Operation *operations;
    Binding *bindings;
    int number_count, operation_count, binding_count;
    size_t number_room, operation_room, binding_room;
};

void program_clear(Program *program);

// Zeroed room for a value.
bool program_reserve(Program *program, int size, Value *value, Error *error);

// Gives the operation an output of `size`, and takes over its parts, after a failure too. If it has a
// `memory.size`, it gets that memory, which keeps its output unless `remembered` is set.
bool program_add(Program *program, Operation operation, int size, Value *out, Error *error);

// Takes over `terms`.
void program_bind(Program *program, const char *name, Value value, json_t *terms);
const Binding *program_find(const Program *program, const char *name);

// Brings every value up to date. It may run `again` within a frame, after a command has changed.
void program_run(Program *program, bool again);

// Before a new frame: the present values become the past ones.
void program_remember(Program *program);

static inline double *program_at(const Program *program, Value value) {
    return program->numbers + value.at;
}

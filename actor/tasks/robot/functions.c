#include "actor/tasks/robot/functions.h"

#include "actor/tasks/tolerance.h"

#include <string.h>

static double add(const double *x) {
    return x[0] + x[1];
}

static double subtract(const double *x) {
    return x[0] - x[1];
}

static double multiply(const double *x) {
    return x[0] * x[1];
}

static double divide(const double *x) {
    return x[0] / x[1];
}

static double less(const double *x) {
    return x[0] < x[1];
}

static double greater(const double *x) {
    return x[0] > x[1];
}

static double smaller(const double *x) {
    return x[1] < x[0] ? x[1] : x[0];
}

static double larger(const double *x) {
    return x[1] > x[0] ? x[1] : x[0];
}

static double absolute(const double *x) {
    return fabs(*x);
}

static double root(const double *x) {
    return sqrt(*x);
}

static double exponential(const double *x) {
    return exp(*x);
}

static double sine(const double *x) {
    return sin(*x);
}

static double cosine(const double *x) {
    return cos(*x);
}

static double within(const double *x) {
    return tolerance(x[0], (Tolerance){.low = x[1], .high = x[2], .margin = x[3], .at_margin = 0.1});
}

// A single number stands for as many as are needed.
static double element(const Program *program, Value value, int index) {
    return program_at(program, value)[value.size > 1 ? index : 0];
}

static void each(const Operation *operation, const Program *program, double *out) {
    const Function *function = operation->definition;
    for (int i = 0; i < operation->out.size; i++) {
        double x[MAX_ARGUMENTS];
        for (int k = 0; k < function->count; k++) x[k] = element(program, operation->in[k], i);
        out[i] = function->each(x);
    }
}

static void sum(const Operation *operation, const Program *program, double *out) {
    *out = mju_sum(program_at(program, operation->in[0]), operation->in[0].size);
}

static void mean(const Operation *operation, const Program *program, double *out) {
    sum(operation, program, out);
    *out /= operation->in[0].size;
}

static void squares(const Operation *operation, const Program *program, double *out) {
    const double *x = program_at(program, operation->in[0]);
    *out = mju_dot(x, x, operation->in[0].size);
}

static void norm(const Operation *operation, const Program *program, double *out) {
    squares(operation, program, out);
    *out = sqrt(*out);
}

static void track(const Operation *operation, const Program *program, double *out) {
    double total = 0;
    for (int i = 0; i < max_of(operation->in[0].size, operation->in[1].size); i++) {
        const double widths = element(program, operation->in[0], i) / element(program, operation->in[1], i);
        total += widths * widths;
    }
    *out = exp(-total);
}

static void previous(const Operation *operation, const Program *program, double *out) {
    memcpy(out, program_at(program, program->now->frame ? operation->memory : operation->in[0]),
           (size_t)operation->out.size * sizeof *out);
}

static void average(const Operation *operation, const Program *program, double *out) {
    const double *x = program_at(program, operation->in[0]);
    const double *before = program_at(program, operation->memory);
    const double frames = (double)program->now->frame;
    for (int i = 0; i < operation->out.size; i++)
        out[i] = frames > 1 ? before[i] + (x[i] - before[i]) / frames : x[i];
}

const Function functions[] = {
    {"+", "", 2, false, each, add},
    {"-", "", 2, false, each, subtract},
    {"*", "", 2, false, each, multiply},
    {"/", "", 2, false, each, divide},
    {"<", "", 2, false, each, less},
    {">", "", 2, false, each, greater},
    {"min", "a, b", 2, false, each, smaller},
    {"max", "a, b", 2, false, each, larger},
    {"abs", "x", 1, false, each, absolute},
    {"sqrt", "x", 1, false, each, root},
    {"exp", "x", 1, false, each, exponential},
    {"sin", "x", 1, false, each, sine},
    {"cos", "x", 1, false, each, cosine},
    {"tolerance", "x, low, high, margin", 4, false, each, within},
    {"sum", "x", 1, true, sum, nullptr},
    {"mean", "x", 1, true, mean, nullptr},
    {"squares", "x", 1, true, squares, nullptr},
    {"norm", "x", 1, true, norm, nullptr},
    {"track", "error, width", 2, true, track, nullptr},
    {"previous", "x", 1, false, previous, nullptr},
    {"average", "x", 1, false, average, nullptr},
    {0},
};

const Function *function_find(const char *name) {
    for (const Function *function = functions; function->name; function++)
        if (strcmp(function->name, name) == 0) return function;
    return nullptr;
}

bool function_add(Program *program, const Function *function, const Value *arguments, Value *out,
                  Error *error) {
    Operation operation = {.run = function->run, .definition = function, .once = function->run == average};
    int size = 1;
    for (int i = 0; i < function->count; i++) {
        operation.in[i] = arguments[i];
        if (arguments[i].size == 1) continue;
        if (size > 1 && size != arguments[i].size)
            return refuse(error, "'%s' cannot pair %d numbers with %d", function->name, size,
                          arguments[i].size);
        size = arguments[i].size;
    }
    if (function->run == previous) operation.remembered = arguments[0];
    if (function->run == previous || function->run == average) operation.memory.size = size;
    return program_add(program, operation, function->reduces ? 1 : size, out, error);
}

static void gather(const Operation *operation, const Program *program, double *out) {
    for (int i = 0; i < operation->parts.count; i++) out[i] = program->numbers[operation->parts.items[i].id];
}

bool function_gather(Program *program, Parts places, Value *out, Error *error) {
    return program_add(program, (Operation){.run = gather, .parts = places}, places.count, out, error);
}

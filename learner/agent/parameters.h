// The parameters of several networks of one shape: a flat buffer for each, with named views into it.
#pragma once

#include "learner/agent/agent.h"
#include "learner/agent/work.h"

// Where a matrix lies in a flat buffer. The zeroed Span is absent.
typedef struct {
    int offset, rows, cols;
} Span;

typedef enum { INIT_CONSTANT, INIT_UNIFORM, INIT_NORMAL } InitKind;

typedef struct {
    InitKind kind;
    float size; // the constant, the bound or the standard deviation
} Init;

typedef struct {
    char name[40];
    Span span;
    Init init;
} Slot;

typedef struct {
    const char *name;
    int members;
    int gradient_copies; // written separately, and added up by Adam
    bool has_target;

    Slot *slots;
    size_t slot_count, slot_capacity;
    int size;

    Tensor value, mean, square, target; // [members, 1, size]
    Tensor gradient;                    // [members, gradient_copies, size]
} Parameters;

// Fill in the first four fields, add the slots, place it, initialise it.
Span parameters_add(Parameters *parameters, const char *layer, const char *part, int rows, int cols,
                    Init init);
void parameters_place(Parameters *parameters, Arena *arena);
// Draws the first values, and gives the agent the names of all the views.
void parameters_initialise(const Parameters *parameters, uint64_t key, Compute *compute, Agent *agent);
void parameters_clear(Parameters *parameters);

// A step of Adam for some members and some columns of their buffers. The caller adds the rates and the step.
Adam parameters_adam(const Parameters *parameters, int first_member, int members, int first_col, int cols);

// One copy of some members' gradients, as flat buffers.
static inline Tensor parameters_gradient(const Parameters *parameters, int first_member, int members,
                                         int copy) {
    return tensor_rows(tensor_members(parameters->gradient, first_member, members), copy, 1);
}

// A span of flat buffers [members, 1, size], as [members, rows, cols]. Absent if either is.
static inline Tensor span_view(Span span, Tensor flat) {
    if (!span.rows || !tensor_present(flat)) return NO_TENSOR;
    return tensor_reshape(tensor_shift(flat, span.offset), span.rows, span.cols);
}

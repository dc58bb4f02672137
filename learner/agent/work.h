// Memory for tensors, and a lane to run operations on.
//
// Nothing here is allocated while training. An agent first goes through its set-up and one iteration with no
// memory and no operations, which measures the arenas; then it gets them in one block.
#pragma once

#include "learner/compute/compute.h"

// Tensors are taken from the front.
typedef struct {
    char *base; // nullptr while measuring
    size_t used, peak;
    bool bf16;
} Arena;

typedef enum {
    FORM_EXACT,   // fp32
    FORM_OPERAND, // whatever products take: bf16 or fp32
    FORM_BOTH,
} Form;

// Packed, and not cleared.
Tensor arena_tensor(Arena *arena, Form form, int members, int rows, int cols);

// The next `bytes` as an arena of their own.
Arena arena_part(Arena *arena, size_t bytes);

typedef struct {
    const Ops *ops; // nullptr while measuring
    Lane *lane;
    Arena arena;
    bool forward_only; // layers keep nothing for a backward pass
    bool overlapping;  // as the device's operations are
    int row_multiple;  // the device's
} Work;

// For that device, and still measuring.
static inline Work work_for(const Compute *compute) {
    return (Work){.arena.bf16 = compute->bf16,
                  .overlapping = compute->overlapping,
                  .row_multiple = compute->row_multiple};
}

// Gives back the tensors since the arena's `used` was `mark`, so that the next ones find their memory in the
// cache. Where operations overlap, it keeps them: two that shared memory would have to take turns.
static inline void work_release(Work *work, size_t mark) {
    if (!work->overlapping) work->arena.used = mark;
}

static inline Tensor work_like(Work *work, Form form, Tensor shape) {
    return arena_tensor(&work->arena, form, shape.members, shape.rows, shape.cols);
}

// Runs an operation of the table.
#define RUN(work, op, ...) ((work)->ops ? (work)->ops->op((work)->lane, __VA_ARGS__) : (void)0)

static inline void work_sync(const Work *work) {
    if (work->ops) work->ops->sync(work->lane);
}

// What the kernels share with the rest of the CPU back end.
#pragma once

#include "common/memory.h"
#include "learner/compute/cpu/barrier.h"
#include "learner/compute/ops.h"

typedef enum {
    SCRATCH_LAYER, // a layer's product, or the gradient for it
    SCRATCH_ROW,
    SCRATCH_A, // operands on their way to bf16
    SCRATCH_B,
    SCRATCH_OUT,
    SCRATCH_LIBRARY,
    SCRATCH_COUNT
} ScratchKind;

typedef struct Products Products;

struct Lane {
    Barrier *barrier;
    Products *products; // nullptr in fp32
    int64_t iteration;
    const char *failure; // the first one; later operations may do nothing
    Bytes scratch[SCRATCH_COUNT];
};

// At least `bytes` of the lane's own memory, with any content. It reaches its full size in the first
// iteration. nullptr is a failure of the lane.
void *lane_scratch(Lane *lane, ScratchKind kind, size_t bytes);

// A packed matrix in that memory, in one form. It is absent after a failure.
Tensor lane_matrix(Lane *lane, ScratchKind kind, int rows, int cols, bool half);

extern const Ops cpu_ops_avx512, cpu_ops_avx2, cpu_ops_portable;

// What the files that turn operations into tasks share.
#pragma once

#include "learner/compute/cuda/tape.h"
#include "learner/compute/cuda/tiling.h"

// Uses of a tile's own rows.
enum { READS_OWN = READS | OWN_ROWS, WRITES_OWN = WRITES | OWN_ROWS };

// `whole` is all that the terms cover.
void add_combination(Tape *tape, Fold fold, Tensor whole);

// Each row of `to` is the sum of as many consecutive rows of `parts` as fall to it.
typedef struct {
    Tensor to, parts;
    float scale;
    bool accumulate;
} Reduction;

// Up to MAX_FOLDS, with the same members, as one task.
void add_reductions(Tape *tape, const Reduction *reductions, int count);

void cuda_product(Lane *lane, Tensor out, Tensor a, Tensor b, int flags);
void cuda_dense(Lane *lane, const Dense *dense);
void cuda_dense_backward(Lane *lane, const Dense *dense, const DenseGradient *gradient);

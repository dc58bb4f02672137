// The two ways to add tensors up.
#include "learner/compute/cuda/ops.h"

void add_combination(Tape *tape, Fold fold, Tensor whole) {
    const Task task = {
        .kind = TASK_combine, .tiling = tiling_by_rows(fold.to, 1, WARP * OCTET), .folds = {fold}};
    ADD_TASK(tape, task, {fold.to, WRITES_OWN}, {whole, READS_OWN});
}

void add_reductions(Tape *tape, const Reduction *reductions, int count) {
    enum { FEW_TERMS = 32 };
    Task task = {.kind = TASK_reduce};
    Use uses[MAX_FOLDS][2];
    Tensor shape = {.members = reductions->to.members};
    int terms = 0;
    for (int i = 0; i < count; i++) {
        const Reduction *one = &reductions[i];
        Fold *fold = &task.folds[i];
        *fold = (Fold){one->to,    one->parts,     one->parts.row_stride, one->parts.rows / one->to.rows,
                       one->scale, one->accumulate};
        fold->from.row_stride *= fold->count;
        uses[i][0] = (Use){one->to, WRITES};
        uses[i][1] = (Use){one->parts, READS};
        shape.rows = (int)max_of(shape.rows, (int64_t)count * one->to.rows);
        shape.cols = (int)max_of(shape.cols, one->to.cols);
        terms = (int)max_of(terms, fold->count);
    }
    // Narrower tiles have more teams to share the terms.
    int cols = terms <= FEW_TERMS ? 128 : 32;
    while (cols >= 2 * max_of(shape.cols, OCTET)) cols /= 2;
    task.tiling = tiling_exact(shape, count, 1, cols);
    tape_add(tape, task, &uses[0][0], 2 * count);
}

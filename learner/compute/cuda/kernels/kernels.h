// Every kind of task's function for one tile.
#pragma once

#include "learner/compute/cuda/kernels/adam.h"
#include "learner/compute/cuda/kernels/dense.h"
#include "learner/compute/cuda/kernels/product.h"
#include "learner/compute/cuda/kernels/sample.h"
#include "learner/compute/cuda/kernels/soft.h"
#include "learner/compute/cuda/kernels/value.h"

typedef union {
#define TASK(name, shared, twice) char name##_memory[(shared) + 1];
#include "learner/compute/cuda/tasks.def"
#undef TASK
} AnySharedMemory;

// Given a constant, it lets the compiler drop the other case.
DEVICE Tile known_to_be(Tile tile, bool regular) {
    tile.regular = regular;
    return tile;
}

DEVICE void do_tile(const Task *task, Tile tile) {
    switch (task->kind) {
#define TASK(name, shared, twice)                                                                            \
    case TASK_##name:                                                                                        \
        if ((twice) && tile.regular)                                                                         \
            tile_##name(task, known_to_be(tile, true));                                                      \
        else                                                                                                 \
            tile_##name(task, known_to_be(tile, false));                                                     \
        break;
#include "learner/compute/cuda/tasks.def"
#undef TASK
    default:
        break;
    }
}

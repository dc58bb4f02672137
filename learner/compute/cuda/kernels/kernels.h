// Every kind of task's function for one tile.
#pragma once

#include "learner/compute/cuda/kernels/adam.h"
#include "learner/compute/cuda/kernels/dense.h"
#include "learner/compute/cuda/kernels/product.h"
#include "learner/compute/cuda/kernels/sample.h"
#include "learner/compute/cuda/kernels/soft.h"
#include "learner/compute/cuda/kernels/value.h"

typedef union {
#define TASK(name, shared) char name##_memory[(shared) + 1];
#include "learner/compute/cuda/tasks.def"
#undef TASK
} AnySharedMemory;

DEVICE void do_tile(const Task *task, Tile tile) {
    switch (task->kind) {
#define TASK(name, shared)                                                                                   \
    case TASK_##name:                                                                                        \
        tile_##name(task, tile);                                                                             \
        break;
#include "learner/compute/cuda/tasks.def"
#undef TASK
    default:
        break;
    }
}

// On a GPU, the operations do no work. They add tasks to a tape, which becomes a graph.
#pragma once

#include "common/memory.h"
#include "learner/compute/cuda/gpu.h"

typedef struct {
    Gpu *gpu;
    int precision;
    Clock *clock;
    size_t refused; // bytes that it needed and did not get

    Stage *stages; // the last one is open
    size_t stage_count, stage_capacity;
    Footprint footprints[MAX_STAGE]; // of its tasks

    Bytes *blocks; // of the device's memory, which it owns
    size_t block_count, block_capacity;
    size_t block, used; // where the next scratch comes from
    size_t touched;     // blocks that any stage's scratch is in
} Tape;

// The operations' Lane.
Tape *tape_new(Gpu *gpu, int precision);
void tape_destroy(Tape **tape);

// Drops the tasks, and keeps the memory for the next.
void tape_restart(Tape *tape);

// Each operation starts with this, or with several if its parts share no scratch.
Tape *tape_begin(Lane *lane);
// Memory for the operation in progress.
Tensor tape_scratch(Tape *tape, bool half, int members, int rows, int cols);
void tape_add(Tape *tape, Task task, const Use *uses, int count);
#define ADD_TASK(tape, task, ...) tape_add(tape, task, (Use[]){__VA_ARGS__}, COUNT(((Use[]){__VA_ARGS__})))

// Makes it the GPU's graph, unless memory was refused. It must be restarted before more is added.
void tape_capture(Tape *tape);

extern const Ops cuda_ops;

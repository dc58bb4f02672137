// A run of consecutive tasks, and the order among them that their memory demands. Tasks that are not tied,
// even through others, may run side by side.
#pragma once

#include "learner/compute/cuda/task.h"

// How a task uses a tensor. With OWN_ROWS, each tile uses only the rows that it has in the task's tiling.
enum { READS = 0, WRITES = 1, OWN_ROWS = 2 };

typedef struct {
    Tensor tensor; // may be absent
    int how;
} Use;

enum { MAX_USES = 12 };

// One form of a tensor, in bytes.
typedef struct {
    const char *start, *end;
    ptrdiff_t member_stride, row_stride;
    int runs; // it lies within this many runs of `length`, one every `stride`
    ptrdiff_t length, stride;
    int how;
} Region;

typedef struct {
    Region regions[2 * MAX_USES];
    int count;
} Footprint;

Footprint footprint_of(const Task *task, const Use *uses, int count);

// A task's tie to an earlier one.
typedef enum {
    TIE_NONE,
    TIE_TILE, // each of its tiles needs only the other's tile of the same number
    TIE_WHOLE
} Tie;

// An operation adds a few tasks, and starts a new stage if there are FULL_STAGE already.
enum { FULL_STAGE = 480, MAX_STAGE = FULL_STAGE + 32 };

typedef struct {
    int count;
    Task *tasks;                // [MAX_STAGE]
    uint8_t (*ties)[MAX_STAGE]; // [task][earlier task]

    // Task t waits for waits[first_wait[t]] up to waits[first_wait[t + 1]].
    int first_wait[MAX_STAGE + 1];
    Wait *waits;

    Timetable timetable; // on the device; it has no blocks if each task is a kernel of its own
} Stage;

Stage stage_new(void);
void stage_clear(Stage *stage);

// `footprints` has those of the tasks so far, and then this one's.
void stage_add(Stage *stage, const Task *task, const Footprint *footprints);

// Finds the waits: the ties that do not follow from others. If follows[t] is not -1, each of task t's tiles
// is done after the same tile of that task, by the same block. `follows` may be nullptr.
void stage_find_waits(Stage *stage, const int *follows);

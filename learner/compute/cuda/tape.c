#include "learner/compute/cuda/tape.h"

#include "learner/compute/cuda/tiling.h"
#include "learner/compute/cuda/timetable.h"

#include <stdlib.h>

static void *take(Tape *tape, size_t bytes) {
    enum { ALIGNMENT = 256, SMALLEST_BLOCK = 4 << 20 };
    bytes = (size_t)round_up((int64_t)bytes, ALIGNMENT);
    for (; tape->block < tape->block_count && tape->used + bytes > tape->blocks[tape->block].size;
         tape->used = 0)
        tape->block++;
    if (tape->block == tape->block_count) {
        const size_t size = (size_t)max_of((int64_t)bytes, SMALLEST_BLOCK);
        void *memory = tape->refused ? nullptr : tape->gpu->allocate(tape->gpu, size);
        tape->refused += memory ? 0 : bytes;
        if (!memory) return nullptr;
        tape->blocks =
            memory_reserve(tape->blocks, &tape->block_capacity, tape->block_count + 1, sizeof(Bytes));
        tape->blocks[tape->block_count++] = (Bytes){memory, size};
    }
    tape->used += bytes;
    if (tape->block >= tape->touched) tape->touched = tape->block + 1;
    return (char *)tape->blocks[tape->block].data + tape->used - bytes;
}

// Stages do not overlap, so each has all the scratch. Within one, no two operations share any.
static void open_stage(Tape *tape) {
    tape->stages = memory_reserve(tape->stages, &tape->stage_capacity, tape->stage_count + 1, sizeof(Stage));
    tape->stages[tape->stage_count++] = stage_new();
    tape->block = tape->used = 0;
}

Tape *tape_new(Gpu *gpu, int precision) {
    Tape *tape = memory_new(1, sizeof *tape);
    tape->gpu = gpu;
    tape->precision = precision;
    open_stage(tape);
    return tape;
}

static void forget_stages(Tape *tape) {
    for (size_t i = 0; i < tape->stage_count; i++) stage_clear(&tape->stages[i]);
    tape->stage_count = tape->touched = 0;
}

void tape_restart(Tape *tape) {
    forget_stages(tape);
    open_stage(tape);
}

void tape_destroy(Tape **tape) {
    Tape *self = *tape;
    if (!self) return;
    forget_stages(self);
    for (size_t i = 0; i < self->block_count; i++) self->gpu->release(self->gpu, self->blocks[i].data);
    free(self->stages);
    free(self->blocks);
    free(self);
    *tape = nullptr;
}

Tape *tape_begin(Lane *lane) {
    Tape *tape = (Tape *)lane;
    if (tape->stages[tape->stage_count - 1].count >= FULL_STAGE) open_stage(tape);
    return tape;
}

Tensor tape_scratch(Tape *tape, bool half, int members, int rows, int cols) {
    const ptrdiff_t stride = cols > 1 ? round_up(cols, OCTET) : 1;
    Tensor t = {
        .members = members, .rows = rows, .cols = cols, .member_stride = rows * stride, .row_stride = stride};
    void *memory = take(tape, (size_t)(members * t.member_stride) * (half ? sizeof *t.half : sizeof *t.data));
    if (half) t.half = memory;
    if (!half) t.data = memory;
    return t;
}

void tape_add(Tape *tape, Task task, const Use *uses, int count) {
    Stage *stage = &tape->stages[tape->stage_count - 1];
    if (tape->refused || tile_count(&task.tiling) == 0) return;
    tape->footprints[stage->count] = footprint_of(&task, uses, count);
    stage_add(stage, &task, tape->footprints);
}

static void *upload(Tape *tape, const void *host, size_t bytes) {
    void *device = take(tape, bytes);
    if (device && bytes > 0) tape->gpu->upload(tape->gpu, device, host, bytes);
    return device;
}

static bool all_small(const Stage *stage) {
    bool small = stage->count > 0;
    for (int t = 0; small && t < stage->count; t++) small = task_is_small(&stage->tasks[t]);
    return small;
}

static void make_timetable(Tape *tape, Stage *stage) {
    static const unsigned zeros[MAX_STAGE][COUNTER_STRIDE];
    const Timetable host = timetable_plan(stage, tape->gpu->processors);
    Timetable *t = &stage->timetable;
    t->blocks = host.blocks;
    t->first_job = upload(tape, host.first_job, (size_t)(host.blocks + 1) * sizeof(int));
    t->jobs = upload(tape, host.jobs, (size_t)host.first_job[host.blocks] * sizeof(Job));
    t->waits = upload(tape, host.waits, (size_t)stage->first_wait[stage->count] * sizeof(Wait));
    t->tasks = upload(tape, host.tasks, (size_t)stage->count * sizeof(Task));
    t->counters = upload(tape, zeros, (size_t)stage->count * sizeof zeros[0]);
    free((void *)host.first_job);
    free((void *)host.jobs);
}

void tape_capture(Tape *tape) {
    // What follows has to last, so it lies beyond all scratch.
    tape->block = tape->touched;
    tape->used = 0;
    tape->clock = upload(tape, &(Clock){0}, sizeof *tape->clock);
    for (Stage *stage = tape->stages; !tape->refused && stage < tape->stages + tape->stage_count; stage++) {
        for (int t = 0; t < stage->count; t++) stage->tasks[t].iteration = &tape->clock->iteration;
        if (all_small(stage))
            make_timetable(tape, stage);
        else
            stage_find_waits(stage, nullptr);
    }
    if (!tape->refused)
        tape->gpu->capture(tape->gpu, tape->stages, tape->stage_count, tape->clock, tape->precision);
}

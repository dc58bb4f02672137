// Takes the place of learner/compute/cuda/gpu.c, and runs the GPU's kernels on the CPU. Tiles go in a random
// order of those that the waits allow, so a wait that is missing changes the result. It has no cuBLASLt.
//
// SIMULATED_GPU_BYTES and SIMULATED_GPU_PROCESSORS are its size, SIMULATED_GPU_ORDER seeds the order, and
// SIMULATED_GPU_FAILS_AT is the transfer or launch at which it breaks.
#include "common/memory.h"
#include "learner/compute/cuda/gpu.h"
#include "learner/compute/cuda/kernels/kernels.h"
#include "tests/support/simulated_block.h"

#include <stdlib.h>

typedef struct {
    Gpu gpu;
    double free_bytes, calls_left;
    const Stage *stages;
    size_t stage_count;
    Clock *clock;
    uint64_t order;
} Simulated;

static bool works(Gpu *gpu) {
    return --((Simulated *)gpu)->calls_left > 0;
}

static void *allocate(Gpu *gpu, size_t bytes) {
    Simulated *s = (Simulated *)gpu;
    if ((double)bytes > s->free_bytes) return NULL;
    s->free_bytes -= (double)bytes;
    return memory_new(bytes, 1);
}

static void release(Gpu *gpu, void *memory) {
    (void)gpu;
    free(memory);
}

static double free_bytes(Gpu *gpu) {
    return ((Simulated *)gpu)->free_bytes;
}

static void transfer(Gpu *gpu, void *to, const void *from, size_t bytes) {
    if (works(gpu)) memcpy(to, from, bytes);
}

static void capture(Gpu *gpu, const Stage *stages, size_t count, Clock *clock, int precision) {
    (void)precision;
    Simulated *s = (Simulated *)gpu;
    s->stages = stages;
    s->stage_count = count;
    s->clock = clock;
}

typedef struct {
    const Task *task;
    Tile tile;
} Piece;

static void do_piece(void *context) {
    const Piece *piece = context;
    do_tile(piece->task, piece->tile);
}

// Each queue's jobs go in their order. Some queues are favoured for a while, and get far ahead.
static void follow(Simulated *s, const Timetable *t, unsigned launches) {
    int *next = memory_copy(t->first_job, (size_t)t->blocks * sizeof(int));
    int block = 0;
    for (int left = t->first_job[t->blocks], refused = 0; left > 0;) {
        bool ready = next[block] < t->first_job[block + 1];
        const Job *job = &t->jobs[next[block]];
        for (int w = 0; ready && w < job->waits; w++) {
            const Wait wait = t->waits[job->first_wait + w];
            ready = t->counters[(ptrdiff_t)wait.task * COUNTER_STRIDE] == wait.tiles * launches;
        }
        if (!ready) {
            if (refused++ > t->blocks) abort(); // a deadlock
            block =
                refused == 1 ? random_below(random_key(s->order++, 0), t->blocks) : (block + 1) % t->blocks;
            continue;
        }
        simulated_block_run(do_piece, &(Piece){&t->tasks[job->task], job->tile}, sizeof(AnySharedMemory));
        t->counters[(ptrdiff_t)job->task * COUNTER_STRIDE] += job->signals;
        next[block]++;
        left--;
        refused = 0;
    }
    free(next);
}

// As a timetable with a queue for each task, whose tiles go backwards.
static void run_kernels(Simulated *s, const Stage *stage) {
    int first_job[MAX_STAGE + 1] = {0};
    for (int t = 0; t < stage->count; t++)
        first_job[t + 1] = first_job[t] + tile_count(&stage->tasks[t].tiling);
    Job *jobs = memory_new((size_t)first_job[stage->count], sizeof *jobs);
    unsigned *counters = memory_new(MAX_STAGE, COUNTER_STRIDE * sizeof *counters);
    for (int t = 0; t < stage->count; t++)
        for (int j = first_job[t]; j < first_job[t + 1]; j++)
            jobs[j] = (Job){tile_at(&stage->tasks[t].tiling, first_job[t + 1] - 1 - j), t,
                            stage->first_wait[t], stage->first_wait[t + 1] - stage->first_wait[t], true};
    follow(s, &(Timetable){stage->count, first_job, jobs, stage->waits, stage->tasks, counters}, 1);
    free(jobs);
    free(counters);
}

static void launch(Gpu *gpu) {
    Simulated *s = (Simulated *)gpu;
    if (!works(gpu)) return;
    s->clock->iteration++;
    s->clock->launches++;
    for (const Stage *stage = s->stages; stage < s->stages + s->stage_count; stage++)
        if (stage->timetable.blocks > 0)
            follow(s, &stage->timetable, s->clock->launches);
        else
            run_kernels(s, stage);
}

static bool wait_for_all(Gpu *gpu, Error *error) {
    return ((Simulated *)gpu)->calls_left > 0 || fail(error, "the GPU failed: as it was told to");
}

static void close_gpu(Gpu *gpu) {
    free(gpu);
}

static double number_from(const char *variable, double otherwise) {
    const char *text = getenv(variable);
    return text ? strtod(text, NULL) : otherwise;
}

bool gpu_has_driver(void) {
    return true;
}

Gpu *gpu_open(Error *error) {
    (void)error;
    Simulated *s = memory_new(1, sizeof *s);
    *s =
        (Simulated){.gpu = {"simulated", (int)number_from("SIMULATED_GPU_PROCESSORS", 132), allocate, release,
                            free_bytes, transfer, transfer, capture, launch, wait_for_all, close_gpu},
                    .free_bytes = number_from("SIMULATED_GPU_BYTES", 8e9),
                    .calls_left = number_from("SIMULATED_GPU_FAILS_AT", INFINITY),
                    .order = (uint64_t)number_from("SIMULATED_GPU_ORDER", 0) << 32};
    return &s->gpu;
}

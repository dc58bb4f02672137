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
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    Gpu gpu;
    char *memory;
    size_t size, used;
    double calls_left;
    const Stage *stages;
    size_t stage_count;
    Clock *clock;
    uint64_t order;
} Simulated;

static bool works(Gpu *gpu) {
    return --((Simulated *)gpu)->calls_left > 0;
}

// As on a real GPU, the host crashes if it touches the memory itself.
static void allow(const void *device, size_t bytes, bool access) {
    const size_t into_page = (uintptr_t)device % (size_t)getpagesize();
    if (mprotect((char *)device - into_page, into_page + bytes,
                 access ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
        abort();
}

static double free_bytes(Gpu *gpu) {
    return (double)(((Simulated *)gpu)->size - ((Simulated *)gpu)->used);
}

static void *allocate(Gpu *gpu, size_t bytes) {
    Simulated *s = (Simulated *)gpu;
    bytes = (size_t)round_up((int64_t)bytes, 256);
    if ((double)bytes > free_bytes(gpu)) return nullptr;
    s->used += bytes;
    return s->memory + s->used - bytes;
}

// Nothing is used twice, so all memory starts as zeros.
static void release(Gpu *, void *) {}

static void upload(Gpu *gpu, void *device, const void *host, size_t bytes) {
    allow(device, bytes, true);
    if (works(gpu)) memcpy(device, host, bytes);
    allow(device, bytes, false);
}

static void download(Gpu *gpu, void *host, const void *device, size_t bytes) {
    allow(device, bytes, true);
    if (works(gpu)) memcpy(host, device, bytes);
    allow(device, bytes, false);
}

static void capture(Gpu *gpu, const Stage *stages, size_t count, Clock *clock, int) {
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
    allow(s->memory, s->used, true);
    s->clock->iteration++;
    s->clock->launches++;
    for (const Stage *stage = s->stages; stage < s->stages + s->stage_count; stage++)
        if (stage->timetable.blocks > 0)
            follow(s, &stage->timetable, s->clock->launches);
        else
            run_kernels(s, stage);
    allow(s->memory, s->used, false);
}

static bool wait_for_all(Gpu *gpu, Error *error) {
    return ((Simulated *)gpu)->calls_left > 0 || fail(error, "the GPU failed: as it was told to");
}

static void close_gpu(Gpu *gpu) {
    munmap(((Simulated *)gpu)->memory, ((Simulated *)gpu)->size);
    free(gpu);
}

static double number_from(const char *variable, double otherwise) {
    const char *text = getenv(variable);
    return text ? strtod(text, nullptr) : otherwise;
}

Gpu *gpu_open(Error *error) {
    Simulated *s = memory_new(1, sizeof *s);
    *s = (Simulated){.gpu = {"simulated", (int)number_from("SIMULATED_GPU_PROCESSORS", 132), allocate,
                             release, free_bytes, upload, download, capture, launch, wait_for_all, close_gpu},
                     .size = (size_t)number_from("SIMULATED_GPU_BYTES", 8e9),
                     .calls_left = number_from("SIMULATED_GPU_FAILS_AT", INFINITY),
                     .order = (uint64_t)number_from("SIMULATED_GPU_ORDER", 0) << 32};
    s->memory = mmap(nullptr, s->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (s->memory != MAP_FAILED) return &s->gpu;
    error_set(error, STATUS_FAILED, "cannot map the simulated GPU's memory");
    free(s);
    return nullptr;
}

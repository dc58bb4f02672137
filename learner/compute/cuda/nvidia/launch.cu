#include "learner/compute/cuda/kernels/kernels.h"
#include "learner/compute/cuda/nvidia/launch.h"

static __global__ void tick(Clock *clock) {
    clock->iteration++;
    clock->launches++;
}

// A kernel for each kind, so that each has only the registers that it needs.
#define TASK(name, shared)                                                                                   \
    static __global__ void __launch_bounds__(THREADS) task_##name(const __grid_constant__ Task task) {       \
        tile_##name(&task, tile_at(&task.tiling, (int)blockIdx.x));                                          \
    }
#include "learner/compute/cuda/tasks.def"
#undef TASK

// A block's job, as its last warp hands it to the others.
typedef struct {
    Task task;
    Job job;
} Brief;

// Returns the first of the job's waits that falls to this lane.
DEVICE Wait fetch_brief(Brief *brief, const Timetable *t, Job job, int lane) {
    const Chunk *from = (const Chunk *)(t->tasks + job.task);
    for (int i = lane; i < (int)(sizeof(Task) / sizeof(Chunk)); i += WARP)
        copy_chunk((Chunk *)&brief->task + i, from + i);
    if (lane == 0) brief->job = job;
    return lane < job.waits ? t->waits[job.first_wait + lane] : (Wait){0, 0};
}

// The counters are never reset, and may wrap around.
DEVICE void await(const Timetable *t, Wait wait, unsigned launches) {
    const unsigned *counter = t->counters + wait.task * COUNTER_STRIDE;
    unsigned done;
    do asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(done) : "l"(counter) : "memory");
    while (done != wait.tiles * launches);
}

// The warps come to it at different places, which the aligned form does not allow.
DEVICE void whole_block_sync(void) {
    asm volatile("barrier.sync 0, %0;" ::"n"(THREADS + WARP) : "memory");
}

// The last warp does all that lies between jobs, most of it while the others work: it fetches the next job,
// tells other blocks of the one before, and waits for theirs.
DEVICE void conduct(const Timetable *t, const Clock *clock, Brief briefs[2], int first, int end) {
    const int lane = thread_index() - THREADS;
    const unsigned launches = clock->launches;
    unsigned *signal = nullptr;
    Job job = t->jobs[first];
    Job next = t->jobs[least(first + 1, end - 1)];
    Wait wait = fetch_brief(&briefs[first % 2], t, job, lane);
    for (int j = first; j <= end; j++) {
        copies_wait();
        whole_block_sync(); // job j - 1 is over, and job j starts unless it has to wait
        const Wait next_wait = j + 1 < end ? fetch_brief(&briefs[(j + 1) % 2], t, next, lane) : wait;
        const Job later = t->jobs[least(j + 2, end - 1)];
        if (signal && lane == 0)
            asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(signal) : "memory");
        __syncwarp();
        if (j < end && job.waits > 0) {
            if (lane < job.waits) await(t, wait, launches);
            for (int w = lane + WARP; w < job.waits; w += WARP)
                await(t, t->waits[job.first_wait + w], launches);
            __syncwarp();
            asm volatile("fence.acq_rel.gpu;" ::: "memory");
            whole_block_sync();
        }
        signal = job.signals ? t->counters + job.task * COUNTER_STRIDE : nullptr;
        job = next;
        next = later;
        wait = next_wait;
    }
}

static __global__ void __launch_bounds__(THREADS + WARP, 1)
    follow_timetable(const __grid_constant__ Timetable t, const Clock *clock) {
    __shared__ Brief briefs[2];
    const int first = t.first_job[blockIdx.x];
    const int end = t.first_job[blockIdx.x + 1];
    if (first == end) return;
    if (thread_index() >= THREADS) {
        conduct(&t, clock, briefs, first, end);
        return;
    }
    for (int j = first; j < end; j++) {
        const Brief *brief = &briefs[j % 2];
        whole_block_sync();
        if (brief->job.waits > 0) whole_block_sync();
        do_tile(&brief->task, brief->job.tile);
    }
    whole_block_sync();
}

cudaError_t launch_check(void) {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, (const void *)tick);
}

cudaError_t launch_tick(Clock *clock, cudaStream_t stream) {
    void *arguments[] = {&clock};
    return cudaLaunchKernel((const void *)tick, 1, 1, arguments, 0, stream);
}

cudaError_t launch_task(const Task *task, cudaStream_t stream) {
    static const struct {
        const void *function;
        size_t shared;
    } kernels[] = {
#define TASK(name, shared) {(const void *)task_##name, shared},
#include "learner/compute/cuda/tasks.def"
#undef TASK
    };
    void *arguments[] = {(void *)task};
    return cudaLaunchKernel(kernels[task->kind].function, tile_count(&task->tiling), THREADS, arguments,
                            kernels[task->kind].shared, stream);
}

cudaError_t launch_timetable(const Timetable *timetable, const Clock *clock, cudaStream_t stream) {
    void *arguments[] = {(void *)timetable, &clock};
    return cudaLaunchCooperativeKernel((const void *)follow_timetable, timetable->blocks, THREADS + WARP,
                                       arguments, sizeof(AnySharedMemory), stream);
}

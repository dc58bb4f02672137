#include "learner/compute/cpu/cpu.h"

#include "common/numbers.h"
#include "common/system.h"
#include "common/text.h"
#include "learner/compute/cpu/products.h"

#include <cblas.h>
#include <immintrin.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct Cpu Cpu;

typedef struct {
    Cpu *cpu;
    Lane lane;
    pthread_t thread;
    bool held; // hold_core has been called
} Worker;

struct Cpu {
    Compute compute;
    Barrier *barrier;
    cpu_set_t cores;             // that the process may use
    Worker workers[MAX_MEMBERS]; // the first is the one thread that calls `run`
    int started;                 // of those, the ones that exist
    LaneBody *body;              // nullptr tells the workers to end
    void *context;
    Bytes *mappings;
    size_t mapping_count, mapping_capacity;
    double allocated;
};

// When the lanes need every core, local actors keep displacing them, and two often end up on one core.
// Holding each to its own takes 3% off a run.
static void hold_core(Worker *worker) {
    cpu_set_t cores = worker->cpu->cores;
    worker->held = true;
    if (CPU_COUNT(&cores) != worker->cpu->compute.lanes) return;
    ptrdiff_t earlier = worker - worker->cpu->workers;
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores) && earlier-- != 0) CPU_CLR(core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

static void work(Worker *worker) {
    if (!worker->held) hold_core(worker);
    // Denormal numbers arise in Adam's moments and a softmax's tail, matter to neither, and are very slow.
    const unsigned before = _mm_getcsr();
    _mm_setcsr(before | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    products_confine_thread();
    Cpu *cpu = worker->cpu;
    cpu->body(cpu->context, &worker->lane, (int)(worker - cpu->workers));
    _mm_setcsr(before);
    barrier_wait(cpu->barrier);
}

static void *serve(void *context) {
    Worker *worker = context;
    for (;;) {
        barrier_wait(worker->cpu->barrier);
        if (!worker->cpu->body) return nullptr;
        work(worker);
    }
}

static bool run(Compute *compute, LaneBody *body, void *context, int64_t iteration, Error *error) {
    Cpu *cpu = (Cpu *)compute;
    cpu->body = body;
    cpu->context = context;
    for (int i = 0; i < compute->lanes; i++) cpu->workers[i].lane.iteration = iteration;
    barrier_wait(cpu->barrier);
    work(&cpu->workers[0]);
    for (int i = 0; i < compute->lanes; i++)
        if (cpu->workers[i].lane.failure) return fail(error, "%s", cpu->workers[i].lane.failure);
    return true;
}

static bool finish(Compute *compute, Error *error) {
    (void)compute, (void)error;
    return true;
}

// Pages are only touched when used, so the limit is checked here: a replay must not fail hours later.
static void *allocate(Compute *compute, size_t bytes, const char *what, Error *error) {
    enum { HUGE_PAGE = 2 << 20 };
    Cpu *cpu = (Cpu *)compute;
    const double available = system_memory() - cpu->allocated;
    if ((double)bytes > available) {
        error_set(error, STATUS_BAD_INPUT,
                  "not enough memory for %s: it needs %.1f GB, and %.1f GB is available", what,
                  (double)bytes / 1e9, available / 1e9);
        return nullptr;
    }
    const size_t size = (bytes / HUGE_PAGE + 2) * HUGE_PAGE;
    char *mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
        error_set(error, STATUS_BAD_INPUT, "not enough memory for %s: the system refused %.1f GB", what,
                  (double)bytes / 1e9);
        return nullptr;
    }
    cpu->allocated += (double)bytes;
    cpu->mappings =
        memory_reserve(cpu->mappings, &cpu->mapping_capacity, cpu->mapping_count + 1, sizeof(Bytes));
    cpu->mappings[cpu->mapping_count++] = (Bytes){mapping, size};
    madvise(mapping, size, MADV_HUGEPAGE);
    return mapping + (HUGE_PAGE - (uintptr_t)mapping % HUGE_PAGE) % HUGE_PAGE;
}

static void transfer(Compute *, void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
}

static void destroy(Compute *compute) {
    Cpu *cpu = (Cpu *)compute;
    sched_setaffinity(0, sizeof cpu->cores, &cpu->cores); // this thread may have been the first lane
    cpu->body = nullptr;
    cpu->barrier->parties = cpu->started;
    barrier_wait(cpu->barrier);
    for (int i = 1; i < cpu->started; i++) pthread_join(cpu->workers[i].thread, nullptr);
    for (int i = 0; i < compute->lanes; i++) {
        Lane *lane = &cpu->workers[i].lane;
        products_destroy(&lane->products);
        for (int kind = 0; kind < SCRATCH_COUNT; kind++) free(lane->scratch[kind].data);
    }
    for (size_t i = 0; i < cpu->mapping_count; i++) munmap(cpu->mappings[i].data, cpu->mappings[i].size);
    free(cpu->mappings);
    free(cpu->barrier);
    free(cpu);
}

static int best_isa(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return ISA_PORTABLE;
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return avx512 ? ISA_AVX512 : ISA_AVX2;
}

static bool choose(Config *config, Error *error) {
    if (config->isa > best_isa())
        return refuse(error, "this CPU lacks the instruction set asked for; use isa=auto");
    if (config->precision == PRECISION_TF32)
        return refuse(error, "precision=tf32 is for a GPU, and not for the CPU; use precision=auto");
    if (config->isa == ISA_AUTO) config->isa = best_isa();
    const bool bf16 = config->isa == ISA_AVX512 && __builtin_cpu_supports("avx512bf16");
    if (config->precision == PRECISION_BF16 && !bf16)
        return refuse(error, "precision=bf16 needs isa=avx512 on a CPU with AVX512-BF16; use precision=auto");
    if (config->precision == PRECISION_AUTO) config->precision = bf16 ? PRECISION_BF16 : PRECISION_FP32;

    // A thread takes whole members. More threads help only if they shorten the longest thread's list.
    if (config->threads == 0)
        config->threads = divide_up(config->members, divide_up(config->members, system_cores()));
    config->threads = min_of(config->threads, config->members);
    return true;
}

static bool start_workers(Cpu *cpu, Error *error) {
    for (int i = 0; i < cpu->compute.lanes; i++) {
        Worker *worker = &cpu->workers[i];
        worker->cpu = cpu;
        worker->lane.barrier = cpu->barrier;
        if (cpu->compute.bf16) worker->lane.products = products_new();
        if (cpu->compute.bf16 && !worker->lane.products)
            return fail(error, "oneDNN did not start; try precision=fp32");
        if (i > 0 && !system_start_thread(&worker->thread, serve, worker, error)) return false;
        cpu->started = i + 1;
    }
    return true;
}

Compute *cpu_new(Config *config, Error *error) {
    static const Ops *const tables[] = {
        [ISA_PORTABLE] = &cpu_ops_portable, [ISA_AVX2] = &cpu_ops_avx2, [ISA_AVX512] = &cpu_ops_avx512};
    if (!choose(config, error)) return nullptr;
    openblas_set_num_threads(1);

    Cpu *cpu = memory_new(1, sizeof *cpu);
    Compute *compute = &cpu->compute;
    *compute = (Compute){.ops = tables[config->isa],
                         .lanes = (int)config->threads,
                         .bf16 = config->precision == PRECISION_BF16,
                         .row_multiple = 1,
                         .allocate = allocate,
                         .upload = transfer,
                         .download = transfer,
                         .run = run,
                         .finish = finish,
                         .destroy = destroy};
    char isa[SETTING_TEXT_SIZE];
    config_get(config, setting_find("isa"), isa);
    snprintf(compute->summary, sizeof compute->summary, "cpu (%.10s, %s, %d thread%s)", isa,
             compute->bf16 ? "bf16" : "fp32", compute->lanes, plural(compute->lanes));
    cpu->barrier = memory_new(1, sizeof *cpu->barrier);
    cpu->barrier->parties = compute->lanes;
    cpu->started = 1;
    sched_getaffinity(0, sizeof cpu->cores, &cpu->cores);
    if (!start_workers(cpu, error)) compute_destroy(&compute);
    return compute;
}

#include "learner/compute/cuda/cuda.h"

#include "learner/compute/cuda/tape.h"

#include <stdlib.h>

typedef struct {
    Compute compute;
    Gpu *gpu;
    void **allocations;
    size_t allocation_count, allocation_capacity;
    Error shortage; // of memory for a tape

    Tape *tape;
    bool in_body;
    LaneBody *body; // that the tape is of, or nullptr if it cannot be replayed
    void *context;
    int64_t iteration; // of the latest launch
} Cuda;

static void report_shortage(Cuda *cuda, const char *what, size_t bytes, Error *error) {
    if (!cuda->gpu->wait(cuda->gpu, error)) return;
    error_set(
        error, STATUS_BAD_INPUT,
        "not enough memory on the GPU for %s: it needs %.1f GB, and %.1f GB is free; or use --device cpu",
        what, (double)bytes / 1e9, cuda->gpu->free_bytes(cuda->gpu) / 1e9);
}

static void *allocate(Compute *compute, size_t bytes, const char *what, Error *error) {
    Cuda *cuda = (Cuda *)compute;
    void *memory = cuda->gpu->allocate(cuda->gpu, bytes);
    if (!memory) {
        report_shortage(cuda, what, bytes, error);
        return nullptr;
    }
    cuda->allocations = memory_reserve(cuda->allocations, &cuda->allocation_capacity,
                                       cuda->allocation_count + 1, sizeof memory);
    cuda->body = nullptr; // whoever had the same context before may be gone
    return cuda->allocations[cuda->allocation_count++] = memory;
}

// Each launch counts one on by itself.
static void launch(Cuda *cuda, int64_t iteration, bool follows) {
    if (cuda->shortage.status != STATUS_OK) return;
    if (!follows)
        cuda->gpu->upload(cuda->gpu, &cuda->tape->clock->iteration, &(int64_t){iteration - 1},
                          sizeof iteration);
    cuda->gpu->launch(cuda->gpu);
    cuda->iteration = iteration;
}

static void play_tape(Cuda *cuda) {
    tape_capture(cuda->tape);
    if (cuda->tape->refused)
        report_shortage(cuda, "the rest of an iteration's working space", cuda->tape->refused,
                        &cuda->shortage);
    launch(cuda, cuda->iteration, false);
}

// A transfer in the middle of a body comes after the operations before it.
static void catch_up(Cuda *cuda) {
    if (!cuda->in_body) return;
    cuda->body = nullptr;
    if (cuda->tape->stages[0].count == 0) return;
    play_tape(cuda);
    tape_restart(cuda->tape);
}

static void upload(Compute *compute, void *device, const void *host, size_t bytes) {
    Cuda *cuda = (Cuda *)compute;
    catch_up(cuda);
    cuda->gpu->upload(cuda->gpu, device, host, bytes);
}

static void download(Compute *compute, void *host, const void *device, size_t bytes) {
    Cuda *cuda = (Cuda *)compute;
    catch_up(cuda);
    cuda->gpu->download(cuda->gpu, host, device, bytes);
}

static bool run(Compute *compute, LaneBody *body, void *context, int64_t iteration, Error *error) {
    Cuda *cuda = (Cuda *)compute;
    if (cuda->body == body && cuda->context == context) {
        launch(cuda, iteration, iteration == cuda->iteration + 1);
    } else {
        tape_restart(cuda->tape);
        cuda->body = body;
        cuda->context = context;
        cuda->iteration = iteration;
        cuda->in_body = true;
        body(context, (Lane *)cuda->tape, 0);
        cuda->in_body = false;
        play_tape(cuda);
    }
    return cuda->shortage.status == STATUS_OK || compute->finish(compute, error);
}

static bool finish(Compute *compute, Error *error) {
    Cuda *cuda = (Cuda *)compute;
    if (cuda->shortage.status == STATUS_OK) return cuda->gpu->wait(cuda->gpu, error);
    *error = cuda->shortage;
    return false;
}

static void destroy(Compute *compute) {
    Cuda *cuda = (Cuda *)compute;
    tape_destroy(&cuda->tape);
    for (size_t i = 0; i < cuda->allocation_count; i++) cuda->gpu->release(cuda->gpu, cuda->allocations[i]);
    cuda->gpu->close(cuda->gpu);
    free(cuda->allocations);
    free(cuda);
}

Compute *cuda_new(Config *config, Error *error) {
    Gpu *gpu = gpu_open(error);
    if (!gpu) {
        error_prefix(error, "cannot use a GPU");
        return nullptr;
    }
    config->device = DEVICE_CUDA;
    config->isa = ISA_AUTO;
    config->threads = 0;
    if (config->precision == PRECISION_AUTO) config->precision = PRECISION_BF16;

    Cuda *cuda = memory_new(1, sizeof *cuda);
    *cuda = (Cuda){.compute = {.ops = &cuda_ops,
                               .lanes = 1,
                               .bf16 = config->precision == PRECISION_BF16,
                               .overlapping = true,
                               .row_multiple = OCTET,
                               .allocate = allocate,
                               .upload = upload,
                               .download = download,
                               .run = run,
                               .finish = finish,
                               .destroy = destroy},
                   .gpu = gpu,
                   .tape = tape_new(gpu, config->precision)};
    char precision[SETTING_TEXT_SIZE];
    config_get(config, setting_find("precision"), precision);
    snprintf(cuda->compute.summary, sizeof cuda->compute.summary, "cuda (%s, %.4s)", gpu->name, precision);
    return &cuda->compute;
}

// The GPU itself. nvidia/ fills this table, as the module cuda.so, so that fac starts where CUDA is missing.
#pragma once

#include "common/config.h"
#include "learner/compute/cuda/stage.h"

// Transfers and launches take effect in their order. `wait` reports the first that failed.
typedef struct Gpu Gpu;
struct Gpu {
    char name[64];
    int processors; // blocks that are sure to run at once

    void *(*allocate)(Gpu *gpu, size_t bytes); // zeroed, or nullptr
    void (*release)(Gpu *gpu, void *memory);
    double (*free_bytes)(Gpu *gpu);
    void (*upload)(Gpu *gpu, void *device, const void *host, size_t bytes);
    void (*download)(Gpu *gpu, void *host, const void *device, size_t bytes);

    // A tick of the clock, and then the stages, one after another. A Gpu holds one graph, the latest.
    void (*capture)(Gpu *gpu, const Stage *stages, size_t count, Clock *clock, int precision);
    void (*launch)(Gpu *gpu);
    bool (*wait)(Gpu *gpu, Error *error);
    void (*close)(Gpu *gpu);
};

// The first one that CUDA shows.
Gpu *gpu_open(Error *error);

typedef struct {
    Gpu *(*open)(Error *error);
} GpuModule;

extern const GpuModule gpu_module;

// What the files that call NVIDIA's libraries share.
#pragma once

#include "learner/compute/cuda/gpu.h"

#include <cublasLt.h>
#include <cuda_runtime_api.h>

typedef struct {
    Gpu gpu;
    cudaStream_t stream;
    Error failure; // the first

    cudaGraphExec_t graph;
    cublasLtHandle_t library; // NULL until a product needs it
    void **workspaces;        // of the graph's products
    size_t workspace_count, workspace_capacity;
} Nvidia;

// Whether this call and all before it have succeeded.
bool nvidia_check(Nvidia *nvidia, cudaError_t code);

// The Gpu's `capture`.
void nvidia_capture(Gpu *gpu, const Stage *stages, size_t count, Clock *clock, int precision);
void nvidia_drop_graph(Nvidia *nvidia);

// Puts the product into the stream, unless cuBLASLt has no good kernel for it.
bool nvidia_multiply(Nvidia *nvidia, const Task *task, int precision);

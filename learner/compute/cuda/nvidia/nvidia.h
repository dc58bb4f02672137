// What the files that call NVIDIA's libraries share.
#pragma once

#include "learner/compute/cuda/gpu.h"

#include <cublasLt.h>
#include <cuda_runtime_api.h>

typedef struct Call Call;

typedef struct {
    Gpu gpu;
    cudaStream_t stream;
    Error failure; // the first

    cudaGraphExec_t graph;
    cublasLtHandle_t library; // nullptr until a product needs it
    Call *calls;              // of the library, by the graph
    size_t call_count, call_capacity;
} Nvidia;

// Whether this call and all before it have succeeded.
bool nvidia_check(Nvidia *nvidia, cudaError_t code);

// The Gpu's `capture`.
void nvidia_capture(Gpu *gpu, const Stage *stages, size_t count, Clock *clock, int precision);
void nvidia_drop_graph(Nvidia *nvidia);

// If the task is a product that cuBLASLt has a good kernel for, chooses it. A capture does not allow that.
void nvidia_prepare_product(Nvidia *nvidia, const Task *task, int precision);
void nvidia_forget_products(Nvidia *nvidia);

// Puts the task into the stream, if it has such a kernel.
bool nvidia_multiply(Nvidia *nvidia, const Task *task);

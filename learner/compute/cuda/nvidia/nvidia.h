// What the files that call NVIDIA's libraries share.
#pragma once

#include "learner/compute/cuda/gpu.h"
#include "learner/compute/cuda/nvidia/launch.h"

#include <cublasLt.h>
#include <cuda_runtime_api.h>

typedef struct Call Call;

enum { MOST_PARCELS = 256 };

typedef struct {
    char *host, *device; // the same bytes, up to `sent`
    size_t sent, used;
    Parcel parcels[MOST_PARCELS]; // not yet sent
    int count;
    cudaStream_t stream;
    cudaEvent_t arrived;
} Uploads;

typedef struct {
    Gpu gpu;
    cudaStream_t stream;
    Error failure; // the first
    Uploads uploads;

    cudaGraphExec_t graph;
    cublasLtHandle_t library; // nullptr until a product needs it
    Call *calls;              // of the library, by the graph
    size_t call_count, call_capacity;
} Nvidia;

// Whether this call and all before it have succeeded.
bool nvidia_check(Nvidia *nvidia, cudaError_t code);

bool nvidia_open_uploads(Nvidia *nvidia);
void nvidia_close_uploads(Nvidia *nvidia);
// The Gpu's `upload`.
void nvidia_upload(Gpu *gpu, void *device, const void *host, size_t bytes);
// Must come before any other work goes into the stream.
void nvidia_send_uploads(Nvidia *nvidia);
// Until the uploads and the stream are done.
bool nvidia_wait(Nvidia *nvidia);

// The Gpu's `capture`.
void nvidia_capture(Gpu *gpu, const Stage *stages, size_t count, Clock *clock, int precision);
void nvidia_drop_graph(Nvidia *nvidia);

// If the task is a product that cuBLASLt has a good kernel for, chooses it. A capture does not allow that.
void nvidia_prepare_product(Nvidia *nvidia, const Task *task, int precision);
void nvidia_forget_products(Nvidia *nvidia);

// Puts the task into the stream, if it has such a kernel.
bool nvidia_multiply(Nvidia *nvidia, const Task *task);

// The device, its memory and its one stream.
#include "learner/compute/cuda/nvidia/nvidia.h"

#include "common/memory.h"
#include "learner/compute/cuda/nvidia/launch.h"

#include <stdlib.h>

bool nvidia_check(Nvidia *n, cudaError_t code) {
    if (code != cudaSuccess && n->failure.status == STATUS_OK)
        error_set(&n->failure, STATUS_FAILED, "the GPU failed: %s", cudaGetErrorString(code));
    return n->failure.status == STATUS_OK;
}

static void *allocate(Gpu *gpu, size_t bytes) {
    Nvidia *n = (Nvidia *)gpu;
    void *memory = nullptr;
    const cudaError_t code = cudaMalloc(&memory, bytes);
    if (code == cudaErrorMemoryAllocation || !nvidia_check(n, code)) return nullptr;
    nvidia_check(n, cudaMemsetAsync(memory, 0, bytes, n->stream));
    return memory;
}

static void release(Gpu *gpu, void *memory) {
    nvidia_check((Nvidia *)gpu, cudaFree(memory));
}

static double free_bytes(Gpu *gpu) {
    size_t unused = 0;
    nvidia_check((Nvidia *)gpu, cudaMemGetInfo(&unused, &(size_t){0}));
    return (double)unused;
}

// From ordinary memory, which the driver copies before it returns.
static void upload(Gpu *gpu, void *device, const void *host, size_t bytes) {
    Nvidia *n = (Nvidia *)gpu;
    nvidia_check(n, cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, n->stream));
}

static void download(Gpu *gpu, void *host, const void *device, size_t bytes) {
    Nvidia *n = (Nvidia *)gpu;
    nvidia_check(n, cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, n->stream));
    nvidia_check(n, cudaStreamSynchronize(n->stream));
}

static void launch(Gpu *gpu) {
    Nvidia *n = (Nvidia *)gpu;
    if (n->failure.status == STATUS_OK) nvidia_check(n, cudaGraphLaunch(n->graph, n->stream));
}

static bool wait_for_all(Gpu *gpu, Error *error) {
    Nvidia *n = (Nvidia *)gpu;
    if (nvidia_check(n, cudaStreamSynchronize(n->stream))) return true;
    *error = n->failure;
    return false;
}

static void close_gpu(Gpu *gpu) {
    Nvidia *n = (Nvidia *)gpu;
    nvidia_drop_graph(n);
    if (n->library) cublasLtDestroy(n->library);
    cudaStreamDestroy(n->stream);
    free(n->calls);
    free(n);
}

static bool find_gpu(struct cudaDeviceProp *properties, Error *error) {
    enum { OLDEST = 8 };
    int driver = 0;
    cudaDriverGetVersion(&driver);
    cudaError_t code = cudaGetDeviceProperties(properties, 0);
    if (code == cudaErrorInsufficientDriver)
        return refuse(error, "the NVIDIA driver is for CUDA %d.%d, and this fac was built with CUDA %d",
                      driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    if (code == cudaErrorNoDevice)
        return refuse(error, "the NVIDIA driver shows none (see nvidia-smi and CUDA_VISIBLE_DEVICES)");
    if (code == cudaSuccess && properties->major < OLDEST)
        return refuse(error, "the %s has compute capability %d.%d, and fac needs %d.0", properties->name,
                      properties->major, properties->minor, OLDEST);
    if (code == cudaSuccess) code = launch_check();
    return code == cudaSuccess || refuse(error, "CUDA did not start: %s", cudaGetErrorString(code));
}

static Gpu *open_gpu(Error *error) {
    struct cudaDeviceProp properties;
    if (!find_gpu(&properties, error)) return nullptr;
    Nvidia *n = memory_new(1, sizeof *n);
    n->gpu = (Gpu){.processors = properties.multiProcessorCount,
                   .allocate = allocate,
                   .release = release,
                   .free_bytes = free_bytes,
                   .upload = upload,
                   .download = download,
                   .capture = nvidia_capture,
                   .launch = launch,
                   .wait = wait_for_all,
                   .close = close_gpu};
    snprintf(n->gpu.name, sizeof n->gpu.name, "%.63s", properties.name);
    if (nvidia_check(n, cudaStreamCreateWithFlags(&n->stream, cudaStreamNonBlocking))) return &n->gpu;
    *error = n->failure;
    free(n);
    return nullptr;
}

const GpuModule gpu_module = {open_gpu};

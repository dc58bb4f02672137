#include "learner/compute/cuda/gpu.h"

#include "common/system.h"

#include <dlfcn.h>
#include <unistd.h>

Gpu *gpu_open(Error *error) {
    char path[PATH_MAX];
    const bool ok =
        (dlopen("libcuda.so.1", RTLD_LAZY) || refuse(error, "there is no NVIDIA driver (libcuda.so.1)")) &&
        system_installed(path, "lib/fac/cuda.so", error) &&
        (access(path, F_OK) == 0 ||
         refuse(error, "this fac was built without CUDA; run make with nvcc 12.4 or later on the PATH"));
    const GpuModule *module = ok ? system_module("cuda", "gpu_module", error) : nullptr;
    return module ? module->open(error) : nullptr;
}

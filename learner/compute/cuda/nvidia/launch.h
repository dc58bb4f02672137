// The kernels' entry points. Each puts one kernel into a stream.
#pragma once

#include "learner/compute/cuda/task.h"

#include <cuda_runtime_api.h>

#if CUDART_VERSION < 12040
#error "fac needs CUDA 12.4 or later"
#endif

#ifdef __cplusplus
extern "C" {
#endif

// It fails if the GPU cannot run the code that was built.
cudaError_t launch_check(void);

cudaError_t launch_tick(Clock *clock, cudaStream_t stream);
cudaError_t launch_task(const Task *task, cudaStream_t stream);
cudaError_t launch_timetable(const Timetable *timetable, const Clock *clock, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

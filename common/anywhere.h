#pragma once

// Starts a function in a header that a GPU's kernels call too.
#ifdef __CUDACC__
#define ANYWHERE static inline __host__ __device__
#else
#define ANYWHERE static inline
#endif

// What the kernels ask of the hardware. All else in this folder is plain C, so the tests can also run it on a
// simulated GPU, which defines these.
#pragma once

#include "learner/compute/bf16.h"
#include "learner/compute/cuda/task.h"

typedef struct {
    uint32_t word[4];
} __attribute__((aligned(16), may_alias)) Chunk;

// A 16 x 16 matrix of bf16 in shared memory.
typedef struct {
    const uint16_t *start;
    int stride;
    bool transposed;
} Square;

#ifdef __CUDACC__
#include "learner/compute/cuda/nvidia/instructions.cuh"
#else
#define DEVICE static inline

int thread_index(void);
void *shared_memory(void);
void block_sync(void);
// The x of the thread whose index is this one's ^ mask. The whole warp must ask.
float warp_exchange(float x, int mask);
// Copies to shared memory. The bytes are there after the next copies_wait.
void copy_chunk(Chunk *to, const Chunk *from);
void copies_wait(void);
// sum += a * b, by the whole warp. With g = lane / 4 and t = lane % 4, sum[i] is the element in row
// g + 8 * (i / 2 % 2) and column 2 * t + i % 2 + 8 * (i / 4).
void warp_multiply(float sum[8], Square a, Square b);

// Tells the compiler that it is not in shared memory.
#define IN_DEVICE_MEMORY(pointer) (void)(pointer)

DEVICE float fast_exp(float x) {
    return expf(x);
}

DEVICE float fast_divide(float x, float y) {
    return x / y;
}

DEVICE float inverse_root(float x) {
    return 1 / sqrtf(x);
}

DEVICE uint32_t pack_bf16(float low, float high) {
    return bf16_from_float(low) | (uint32_t)bf16_from_float(high) << 16;
}
#endif

DEVICE float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

DEVICE uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

DEVICE int least(int a, int b) {
    return a < b ? a : b;
}

DEVICE float clamped(float x, float low, float high) {
    if (x < low) return low;
    return x > high ? high : x;
}

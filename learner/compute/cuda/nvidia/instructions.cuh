// kernels/device.h's functions on NVIDIA's GPUs, from sm_80 on.
#pragma once

#define DEVICE static __device__ __forceinline__
#define IN_DEVICE_MEMORY(pointer) __builtin_assume(__isGlobal(pointer))

DEVICE int thread_index(void) {
    return (int)threadIdx.x;
}

DEVICE void *shared_memory(void) {
    extern __shared__ Chunk dynamic_memory[];
    return dynamic_memory;
}

// A timetable's block has one more warp, which takes no part in this.
DEVICE void block_sync(void) {
    asm volatile("bar.sync 1, %0;" ::"n"((int)THREADS) : "memory");
}

DEVICE float warp_exchange(float x, int mask) {
    return __shfl_xor_sync(~0U, x, mask);
}

DEVICE uint32_t shared_address(const void *pointer) {
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

DEVICE void copy_chunk(Chunk *to, const Chunk *from) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(from) : "memory");
}

DEVICE void copies_wait(void) {
    asm volatile("cp.async.wait_all;" ::: "memory");
}

// Four 8 x 8 quarters. They go down the stored square first or, when `across`, along its rows.
DEVICE Chunk load_quarters(Square s, bool across, bool transposing) {
    const int lane = thread_index() % WARP;
    const int first = lane & 8;
    const int second = (lane & 16) / 2;
    const uint32_t at = shared_address(s.start + (lane % 8 + (across ? second : first)) * s.stride +
                                       (across ? first : second));
    Chunk q;
    if (transposing)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(q.word[0]), "=r"(q.word[1]), "=r"(q.word[2]), "=r"(q.word[3])
                     : "r"(at));
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(q.word[0]), "=r"(q.word[1]), "=r"(q.word[2]), "=r"(q.word[3])
                     : "r"(at));
    return q;
}

DEVICE void warp_multiply(float sum[8], Square a, Square b) {
    const Chunk x = load_quarters(a, a.transposed, a.transposed);
    const Chunk y = load_quarters(b, b.transposed, !b.transposed);
    for (int i = 0; i < 2; i++)
        asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(sum[4 * i]), "+f"(sum[4 * i + 1]), "+f"(sum[4 * i + 2]), "+f"(sum[4 * i + 3])
            : "r"(x.word[0]), "r"(x.word[1]), "r"(x.word[2]), "r"(x.word[3]), "r"(y.word[2 * i]),
              "r"(y.word[2 * i + 1]));
}

DEVICE float fast_exp(float x) {
    return __expf(x);
}

DEVICE float fast_divide(float x, float y) {
    return __fdividef(x, y);
}

DEVICE float inverse_root(float x) {
    return rsqrtf(x);
}

DEVICE uint32_t pack_bf16(float low, float high) {
    uint32_t pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

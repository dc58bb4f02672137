#undef _FORTIFY_SOURCE // whose longjmp refuses to change stacks
#include "tests/support/simulated_block.h"

#include "learner/compute/cuda/kernels/device.h"

#include <setjmp.h>
#include <stdlib.h>
#include <ucontext.h>

enum { STACK_BYTES = 64 << 10, MOST_SHARED = 48 << 10, WARPS = THREADS / WARP };

typedef struct {
    int arrived;
    unsigned passed;
} Gate;

typedef struct {
    jmp_buf place;
    const Gate *gate; // that it waits at, until that has been passed again
    unsigned passed;
    bool done;
} Thread;

// A kernel's functions have no context.
static struct {
    void (*kernel)(void *context);
    void *context;
    jmp_buf scheduler;
    Thread threads[THREADS];
    int current;
    bool started;
    Gate whole, warps[WARPS];
    float offered[2][THREADS];
    Chunk shared[MOST_SHARED / sizeof(Chunk)];
    char stacks[THREADS][STACK_BYTES + 192];
} block;

static void pause_thread(void) {
    if (_setjmp(block.threads[block.current].place) == 0)
        _longjmp(block.scheduler, 1); // NOLINT(cert-err52-cpp)
}

static void live(void) {
    for (;;) {
        pause_thread();
        block.kernel(block.context);
        block.threads[block.current].done = true;
    }
}

static void start_thread(int index) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = block.stacks[index], .ss_size = STACK_BYTES};
    makecontext(&context, live, 0);
    block.current = index;
    if (_setjmp(block.scheduler) == 0) setcontext(&context);
}

static void resume(int index) {
    block.current = index;
    if (_setjmp(block.scheduler) == 0) _longjmp(block.threads[index].place, 1);
}

// A warp goes on for as long as it can, so that it gets as far ahead of the others as a GPU would let it.
static bool advance_warp(int warp) {
    bool moved = false;
    for (bool moving = true; moving; moved |= moving) {
        moving = false;
        for (int i = warp * WARP; i < (warp + 1) * WARP; i++) {
            const Thread *thread = &block.threads[i];
            if (thread->done || (thread->gate && thread->gate->passed == thread->passed)) continue;
            resume(i);
            moving = true;
        }
    }
    return moved;
}

void simulated_block_run(void (*kernel)(void *context), void *context, size_t shared_bytes) {
    for (int i = 0; !block.started && i < THREADS; i++) start_thread(i);
    block.started = true;
    block.kernel = kernel;
    block.context = context;
    memset(block.shared, 0xff, shared_bytes);
    for (int i = 0; i < THREADS; i++) block.threads[i].done = false;
    for (bool moved = true; moved;) {
        moved = false;
        for (int warp = WARPS - 1; warp >= 0; warp--) moved |= advance_warp(warp);
    }
    for (int i = 0; i < THREADS; i++)
        if (!block.threads[i].done) abort(); // it waits for a thread that has left
}

static void pass(Gate *gate, int parties) {
    Thread *thread = &block.threads[block.current];
    thread->gate = gate;
    thread->passed = gate->passed;
    if (++gate->arrived == parties) *gate = (Gate){0, gate->passed + 1};
    pause_thread();
    thread->gate = nullptr;
}

int thread_index(void) {
    return block.current;
}

void *shared_memory(void) {
    return block.shared;
}

void block_sync(void) {
    pass(&block.whole, THREADS);
}

float warp_exchange(float x, int mask) {
    Gate *gate = &block.warps[block.current / WARP];
    float *offered = block.offered[gate->passed % 2];
    offered[block.current] = x;
    pass(gate, WARP);
    return offered[block.current ^ mask];
}

void copy_chunk(Chunk *to, const Chunk *from) {
    if (((uintptr_t)to | (uintptr_t)from) % sizeof(Chunk) != 0) abort();
    *to = *from;
}

void copies_wait(void) {}

static float element(Square s, int row, int col) {
    return bf16_to_float(s.start[s.transposed ? col * s.stride + row : row * s.stride + col]);
}

void warp_multiply(float sum[8], Square a, Square b) {
    const int lane = block.current % WARP;
    for (int k = 0; k < 16; k++)
        for (int i = 0; i < 8; i++)
            sum[i] += element(a, lane / 4 + 8 * (i / 2 % 2), k) *
                      element(b, k, 2 * (lane % 4) + i % 2 + 8 * (i / 4));
}

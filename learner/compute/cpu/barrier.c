#include "learner/compute/cpu/barrier.h"

#include "common/system.h"

#include <immintrin.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

// Lanes with equal work arrive within microseconds of each other. One that is later than this has lost its
// core, and the waiter gives up its own. It does not yield meanwhile: that hands a whole time slice to any
// busy process.
#define SPIN_SECONDS 50e-6

static bool opens_soon(Barrier *barrier, unsigned generation) {
    for (const double end = system_seconds() + SPIN_SECONDS; system_seconds() < end;)
        for (int i = 0; i < 16; i++) {
            if (atomic_load_explicit(&barrier->generation, memory_order_acquire) != generation) return true;
            _mm_pause();
        }
    return false;
}

void barrier_wait(Barrier *barrier) {
    const unsigned generation = barrier->generation;
    if (++barrier->arrived == barrier->parties) {
        barrier->arrived = 0;
        barrier->generation++;
        if (barrier->sleepers)
            syscall(SYS_futex, &barrier->generation, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
        return;
    }
    if (opens_soon(barrier, generation)) return;
    barrier->sleepers++;
    while (barrier->generation == generation)
        syscall(SYS_futex, &barrier->generation, FUTEX_WAIT_PRIVATE, generation, nullptr, nullptr, 0);
    barrier->sleepers--;
}

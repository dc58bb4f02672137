#include "learner/compute/cpu/barrier.h"

#include "common/system.h"

#include <immintrin.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

// Lanes with equal work arrive within microseconds of each other. One that is later has lost its core, and
// the waiter offers its own. Waking from sleep costs a tenth of an iteration, so that comes last.
#define SPIN_SECONDS 5e-6
#define YIELD_SECONDS 200e-6

static bool opens_soon(Barrier *barrier, unsigned generation) {
    const double began = system_seconds();
    for (double waited = 0; waited < YIELD_SECONDS;) {
        for (int i = 0; i < 16; i++) {
            if (atomic_load_explicit(&barrier->generation, memory_order_acquire) != generation) return true;
            _mm_pause();
        }
        waited = system_seconds() - began;
        if (waited > SPIN_SECONDS) sched_yield();
    }
    return false;
}

void barrier_wait(Barrier *barrier) {
    const unsigned generation = barrier->generation;
    if (++barrier->arrived == barrier->parties) {
        barrier->arrived = 0;
        barrier->generation++;
        if (barrier->sleepers)
            syscall(SYS_futex, &barrier->generation, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
        return;
    }
    if (opens_soon(barrier, generation)) return;
    barrier->sleepers++;
    while (barrier->generation == generation)
        syscall(SYS_futex, &barrier->generation, FUTEX_WAIT_PRIVATE, generation, NULL, NULL, 0);
    barrier->sleepers--;
}

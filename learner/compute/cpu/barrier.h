// A barrier whose waiters spin briefly, then sleep: local actors need the cores too.
#pragma once

#include <stdatomic.h>

// It starts zeroed but for `parties`.
typedef struct {
    atomic_int arrived;
    atomic_int parties;
    atomic_int sleepers;
    atomic_uint generation;
} Barrier;

void barrier_wait(Barrier *barrier);

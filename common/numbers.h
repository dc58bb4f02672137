#pragma once

#include "common/anywhere.h"

#include <math.h>
#include <stddef.h>
#include <stdint.h>

ANYWHERE int64_t min_of(int64_t a, int64_t b) {
    return a < b ? a : b;
}

ANYWHERE int64_t max_of(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t divide_up(int64_t n, int64_t by) {
    return (n + by - 1) / by;
}

static inline int64_t round_up(int64_t n, int64_t to) {
    return divide_up(n, to) * to;
}

static inline double clamp(double x, double low, double high) {
    if (x < low) return low;
    return x > high ? high : x;
}

// For qsort.
static inline int doubles_ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline bool all_finite(const float *values, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++) finite &= isfinite(values[i]) != 0;
    return finite;
}

// Times the real update, sampling included, on random data of cheetah-run's shape.
#pragma once

#include "common/config.h"

typedef struct {
    double ms_per_iteration; // the median over blocks of iterations
    int64_t iterations;
    char device[64];
} BenchmarkResult;

// It goes on for about `seconds`, and for at least three blocks.
bool benchmark_update(const Config *config, double seconds, BenchmarkResult *result, Error *error);

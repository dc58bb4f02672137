// Times the real update, sampling included, on random data.
#pragma once

#include "common/config.h"

typedef struct {
    double ms_per_iteration; // the median over blocks of iterations
    int64_t iterations;
    char device[96];
} BenchmarkResult;

typedef struct {
    double seconds; // it goes on for about this long, and for at least three blocks
    int64_t observations, actions;
} BenchmarkOptions;

bool benchmark_update(const Config *config, BenchmarkOptions options, BenchmarkResult *result, Error *error);

// The draws of NumPy's legacy RandomState, from which dm_control takes its resets.
#pragma once

#include <stdint.h>

enum { TWISTER_WORDS = 624 };

typedef struct {
    uint32_t words[TWISTER_WORDS];
    int next;
    bool has_spare;
    double spare; // normal draws come in pairs
} NumpyRandom;

void numpy_seed(NumpyRandom *random, uint32_t seed);
double numpy_uniform(NumpyRandom *random, double low, double high);
double numpy_normal(NumpyRandom *random);

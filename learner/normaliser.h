// The running mean and variance of the observations.
#pragma once

#include "learner/storage/state.h"

typedef struct {
    int size;
    int64_t count;
    double *mean;
    double *squares; // of the differences from the mean
} Normaliser;

Normaliser normaliser_new(int size);
void normaliser_clear(Normaliser *normaliser);
void normaliser_keep(Normaliser *normaliser, State *state);
void normaliser_add(Normaliser *normaliser, const float *observation);

// The first `count` columns' mean and 1 / sqrt(variance + 1e-4). With no data yet, 0 and 1.
void normaliser_read(const Normaliser *normaliser, int count, float *mean, float *scale);

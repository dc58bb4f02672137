#include "learner/normaliser.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

Normaliser normaliser_new(int size) {
    return (Normaliser){size, 0, memory_new((size_t)size, sizeof(double)),
                        memory_new((size_t)size, sizeof(double))};
}

void normaliser_clear(Normaliser *normaliser) {
    free(normaliser->mean);
    free(normaliser->squares);
    *normaliser = (Normaliser){0};
}

void normaliser_keep(Normaliser *n, State *state) {
    state_keep_count(state, "normaliser.count", &n->count, 0, INT64_MAX / 2);
    state_keep(state, "normaliser.mean", DTYPE_F64, n->mean, (size_t)n->size);
    state_keep(state, "normaliser.squares", DTYPE_F64, n->squares, (size_t)n->size);
}

// Welford's method, which loses nothing on a column far from 0.
void normaliser_add(Normaliser *n, const float *observation) {
    const double share = 1 / (double)++n->count;
    for (int i = 0; i < n->size; i++) {
        const double difference = observation[i] - n->mean[i];
        n->mean[i] += difference * share;
        n->squares[i] += difference * (observation[i] - n->mean[i]);
    }
}

void normaliser_read(const Normaliser *n, int count, float *mean, float *scale) {
    for (int i = 0; i < count; i++) {
        mean[i] = (float)n->mean[i];
        scale[i] = n->count ? (float)(1 / sqrt(n->squares[i] / (double)n->count + 1e-4)) : 1;
    }
}

// Counter-based random numbers. A key names a draw; nothing has state, so a draw never depends on which
// thread or process makes it, or on what was drawn before.
#pragma once

#include "common/anywhere.h"

#include <math.h>
#include <stdint.h>

// The first step from a run's seed. Never renumber: results depend on the values.
typedef enum {
    RANDOM_WEIGHTS = 1,
    RANDOM_UPDATE = 2,
    RANDOM_EPISODE = 3,
    RANDOM_EVALUATION = 4,
    RANDOM_EVAL_COMMAND = 5,
    RANDOM_MDP = 100,
    RANDOM_MDP_SAMPLES = 101,
    RANDOM_MDP_SIZES = 102,
    RANDOM_APPRAISAL = 103
} RandomPurpose;

// SplitMix64's output function.
ANYWHERE uint64_t random_mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

// The `index`th child of a key. It is 64 random bits, and a key itself.
ANYWHERE uint64_t random_key(uint64_t key, uint64_t index) {
    return random_mix(key + (index + 1) * 0x9e3779b97f4a7c15U);
}

static inline uint64_t random_root(int64_t seed, RandomPurpose purpose) {
    return random_key(random_key(0, (uint64_t)seed), purpose);
}

// In (0, 1).
ANYWHERE double random_uniform(uint64_t key) {
    return ((double)(int64_t)(key >> 12) + 0.5) * 0x1p-52;
}

// In [0, count).
ANYWHERE int random_below(uint64_t key, int count) {
    return (int)(((key >> 32) * (uint64_t)count) >> 32);
}

// Fills out[first] to out[end - 1] with standard normal draws, by the Box-Muller method. `first` is even.
ANYWHERE void random_normals_from(uint64_t key, float *out, int first, int end) {
    for (int i = first; i < end; i += 2) {
        const uint64_t bits = random_key(key, (uint64_t)i);
        const float radius = sqrtf(-2 * logf((float)(int32_t)((bits >> 40) + 1) * 0x1p-24F));
        const float angle = (float)(int32_t)(bits & 0xffffff) * (float)(2 * M_PI * 0x1p-24);
        out[i] = radius * cosf(angle);
        if (i + 1 < end) out[i + 1] = radius * sinf(angle);
    }
}

static inline void random_normals(uint64_t key, float *out, int count) {
    random_normals_from(key, out, 0, count);
}

// The generator is MT19937 (Matsumoto and Nishimura, 1998), advanced one word at a time.
#include "actor/tasks/suite/numpy_random.h"

#include <math.h>

void numpy_seed(NumpyRandom *random, uint32_t seed) {
    *random = (NumpyRandom){.words[0] = seed};
    for (uint32_t i = 1; i < TWISTER_WORDS; i++)
        random->words[i] = 1812433253U * (random->words[i - 1] ^ (random->words[i - 1] >> 30)) + i;
}

static uint32_t next_word(NumpyRandom *random) {
    uint32_t *words = random->words;
    const int i = random->next;
    random->next = (i + 1) % TWISTER_WORDS;
    const uint32_t spliced = (words[i] & 0x80000000U) | (words[random->next] & 0x7fffffffU);
    words[i] = words[(i + 397) % TWISTER_WORDS] ^ (spliced >> 1) ^ (spliced & 1 ? 0x9908b0dfU : 0);

    uint32_t word = words[i] ^ (words[i] >> 11);
    word ^= (word << 7) & 0x9d2c5680U;
    word ^= (word << 15) & 0xefc60000U;
    return word ^ (word >> 18);
}

double numpy_uniform(NumpyRandom *random, double low, double high) {
    const uint64_t upper = next_word(random) >> 5;
    const uint64_t lower = next_word(random) >> 6;
    return low + (high - low) * ((double)(upper << 26 | lower) * 0x1p-53);
}

// Marsaglia's polar method.
double numpy_normal(NumpyRandom *random) {
    random->has_spare = !random->has_spare;
    while (random->has_spare) {
        const double x = numpy_uniform(random, -1, 1);
        const double y = numpy_uniform(random, -1, 1);
        const double squared = x * x + y * y;
        if (squared >= 1 || squared == 0) continue;
        const double stretch = sqrt(-2 * log(squared) / squared);
        random->spare = stretch * x;
        return stretch * y;
    }
    return random->spare;
}

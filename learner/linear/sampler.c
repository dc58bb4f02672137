#include "learner/linear/sampler.h"

#include "learner/linear/algebra.h"

#include <stdlib.h>

// Vose's construction. `shares` is scratch, and so is `stacks`: slots that lack mass from its start, and
// slots with too much from its end.
static void alias_build(AliasSlot *slots, const double *chances, int count, double *shares, int *stacks) {
    int small = 0;
    int large = count;
    int likeliest = 0;
    for (int i = 0; i < count; i++) {
        shares[i] = chances[i] * count;
        slots[i] = (AliasSlot){0, i};
        stacks[small] = stacks[large - 1] = i;
        small += shares[i] < 1;
        large -= shares[i] >= 1;
        if (chances[i] > chances[likeliest]) likeliest = i;
    }
    while (small > 0 && large < count) {
        const int taker = stacks[--small];
        const int giver = stacks[large];
        slots[taker] = (AliasSlot){(uint32_t)(shares[taker] * 0x1p32), giver};
        shares[giver] = shares[giver] + shares[taker] - 1;
        const bool spent = shares[giver] < 1;
        stacks[small] = giver;
        small += spent;
        large += spent;
    }
    // Rounding may leave some over, and what has no chance must never be drawn.
    for (int i = 0; i < small; i++)
        if (chances[stacks[i]] == 0) slots[stacks[i]].alias = likeliest;
}

Sampler sampler_new(const Mdp *mdp, int64_t seed) {
    const size_t pairs = (size_t)mdp->states * (size_t)mdp->actions;
    const Sampler sampler = {mdp, random_root(seed, RANDOM_MDP_SAMPLES), memory_new(pairs, sizeof(AliasSlot)),
                             memory_new(pairs * (size_t)mdp->states, sizeof(AliasSlot))};
    double *chances = vector_new(pairs);
    double *shares = vector_new(pairs);
    int *stacks = memory_new(pairs, sizeof *stacks);
    for (int pair = 0; pair < (int)pairs; pair++) {
        const ptrdiff_t row = (ptrdiff_t)pair * mdp->states;
        chances[pair] = mdp->distribution[pair / mdp->actions] * mdp->behaviour[pair];
        alias_build(sampler.nexts + row, mdp->transitions + row, mdp->states, shares, stacks);
    }
    alias_build(sampler.pairs, chances, (int)pairs, shares, stacks);
    free(chances);
    free(shares);
    free(stacks);
    return sampler;
}

void sampler_clear(Sampler *sampler) {
    free(sampler->pairs);
    free(sampler->nexts);
    *sampler = (Sampler){0};
}

// Independent transitions of an MDP: s from d, a from the behaviour policy, then s'. Each takes constant
// time, by the alias method, and the kth depends only on the seed and k.
#pragma once

#include "common/random.h"
#include "learner/linear/mdp.h"
#include "learner/linear/method.h"

// Slot i gives i if 32 random bits are below `threshold`, and otherwise `alias`.
typedef struct {
    uint32_t threshold;
    int32_t alias;
} AliasSlot;

typedef struct {
    const Mdp *mdp;
    uint64_t key;
    AliasSlot *pairs; // of a state and an action
    AliasSlot *nexts; // laid out as the MDP's transitions
} Sampler;

typedef struct {
    int state, pair, next; // pair = state × actions + action
    double reward;
} Draw;

Sampler sampler_new(const Mdp *mdp, int64_t seed);
void sampler_clear(Sampler *sampler);

static inline int alias_draw(const AliasSlot *slots, int count, uint64_t key) {
    const int index = random_below(key, count);
    const AliasSlot slot = slots[index];
    // No branch, which would be mispredicted half the time.
    return slot.alias ^ ((slot.alias ^ index) & -((uint32_t)key < slot.threshold));
}

static inline Draw sampler_draw(const Sampler *sampler, int64_t k) {
    const Mdp *mdp = sampler->mdp;
    const int pair =
        alias_draw(sampler->pairs, mdp->states * mdp->actions, random_key(sampler->key, 2 * (uint64_t)k));
    const ptrdiff_t row = (ptrdiff_t)pair * mdp->states;
    const int next =
        alias_draw(sampler->nexts + row, mdp->states, random_key(sampler->key, 2 * (uint64_t)k + 1));
    return (Draw){pair / mdp->actions, pair, next, mdp->rewards[row + next]};
}

// A draw as a transition between the MDP's own features, for its target policy.
static inline Transition draw_transition(const Mdp *mdp, Draw draw, bool whole_ratio) {
    return transition_of(mdp->phi + (ptrdiff_t)draw.state * mdp->features,
                         mdp->phi + (ptrdiff_t)draw.next * mdp->features, draw.reward, mdp->gamma,
                         mdp->target[draw.pair] / mdp->behaviour[draw.pair], whole_ratio);
}

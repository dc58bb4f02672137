// An episode's randomness. All of it follows from (seed, stream, episode), so any actor can reproduce it.
#pragma once

#include "common/description.h"
#include "common/policy.h"

#include <stdint.h>

typedef struct {
    uint64_t key;
    int actions;
    int64_t noise_steps; // that `noise` has been through
    float noise[MAX_ACTIONS];
} Exploration;

void exploration_start(Exploration *exploration, int64_t seed, int stream, int64_t episode, int actions);

// For the environment's reset.
uint64_t exploration_seed(const Exploration *exploration);

// The action for the episode's step number `step`, which never goes back. With no policy it is uniform.
// Otherwise it is the episode's member's, with the noise that the policy describes.
void exploration_act(Exploration *exploration, const Policy *policy, int64_t step, const float *observation,
                     float *action);

#include "actor/exploration.h"

#include "common/random.h"

enum { KEY_RESET, KEY_MEMBER, KEY_WARMUP, KEY_NOISE, KEY_SIZE, KEY_CORRELATION };

void exploration_start(Exploration *exploration, int64_t seed, int stream, int64_t episode, int actions) {
    exploration->key =
        random_key(random_key(random_root(seed, RANDOM_EPISODE), (uint64_t)stream), (uint64_t)episode);
    exploration->actions = actions;
    exploration->noise_steps = 0;
}

uint64_t exploration_seed(const Exploration *exploration) {
    return random_key(exploration->key, KEY_RESET);
}

// Unit variance from the first step on. It catches up on steps that were warm-up, or another actor's.
static void advance_noise(Exploration *e, float correlation, int64_t step) {
    const float fresh = sqrtf(1 - correlation * correlation);
    for (; e->noise_steps <= step; e->noise_steps++) {
        float draws[MAX_ACTIONS];
        random_normals(random_key(random_key(e->key, KEY_NOISE), (uint64_t)e->noise_steps), draws,
                       e->actions);
        for (int i = 0; i < e->actions; i++)
            e->noise[i] = e->noise_steps == 0 ? draws[i] : correlation * e->noise[i] + fresh * draws[i];
    }
}

// The episode's own factor, whose logarithm is uniform. No one kind of noise suits every task, nor every
// stage of one.
static double variation(const Exploration *e, const Policy *policy, uint64_t purpose) {
    return exp2(policy->noise_variety * (2 * random_uniform(random_key(e->key, purpose)) - 1));
}

void exploration_act(Exploration *e, const Policy *policy, int64_t step, const float *observation,
                     float *action) {
    if (!policy) {
        const uint64_t key = random_key(random_key(e->key, KEY_WARMUP), (uint64_t)step);
        for (int i = 0; i < e->actions; i++)
            action[i] = (float)(2 * random_uniform(random_key(key, (uint64_t)i)) - 1);
        return;
    }
    const double usual = policy->noise_correlation;
    advance_noise(e, (float)fmax(usual + (1 - usual) * (1 - variation(e, policy, KEY_CORRELATION)), 0), step);
    const float size = (float)variation(e, policy, KEY_SIZE);
    float draws[MAX_ACTIONS];
    for (int i = 0; i < e->actions; i++) draws[i] = size * e->noise[i];
    policy_explore(policy, random_below(random_key(e->key, KEY_MEMBER), policy->members), observation, draws,
                   action);
}

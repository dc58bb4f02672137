#include "learner/linear/mdp.h"

#include "learner/linear/algebra.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Mdp *mdp_new(int states, int actions, int features, double gamma, Error *error) {
    if (states > MAX_STATES || actions > MAX_MDP_ACTIONS || features > MAX_MDP_FEATURES ||
        states * actions * states > MAX_MDP_ENTRIES) {
        error_set(error, STATUS_BAD_INPUT,
                  "an MDP may have %d states, %d actions, %d features and %d transition "
                  "probabilities; this has %d states, %d actions and %d features",
                  MAX_STATES, MAX_MDP_ACTIONS, MAX_MDP_FEATURES, MAX_MDP_ENTRIES, states, actions, features);
        return nullptr;
    }
    const size_t n = (size_t)states;
    const size_t pairs = n * (size_t)actions;
    const Mdp mdp = {.states = states,
                     .actions = actions,
                     .features = features,
                     .gamma = gamma,
                     .transitions = vector_new(pairs * n),
                     .rewards = vector_new(pairs * n),
                     .phi = vector_new(n * (size_t)features),
                     .behaviour = vector_new(pairs),
                     .target = vector_new(pairs),
                     .distribution = vector_new(n),
                     .start = vector_new((size_t)features),
                     .observation_count = states,
                     .observations = memory_new(n, sizeof(int)),
                     .logits = vector_new(pairs)};
    for (int s = 0; s < states; s++) mdp.observations[s] = s;
    return memory_copy(&mdp, sizeof mdp);
}

void mdp_destroy(Mdp **mdp) {
    Mdp *m = *mdp;
    if (!m) return;
    void *parts[] = {m->transitions,  m->rewards, m->phi,          m->behaviour, m->target,
                     m->distribution, m->start,   m->observations, m->logits,    m};
    for (int i = 0; i < COUNT(parts); i++) free(parts[i]);
    *mdp = nullptr;
}

double mdp_value_bound(const Mdp *mdp) {
    double reward = 0;
    for (ptrdiff_t i = 0; i < mdp_row(mdp, mdp->states, 0); i++) reward = fmax(reward, fabs(mdp->rewards[i]));
    return reward / (1 - mdp->gamma);
}

// The chain of a policy, [state][next state], and its mean rewards, [state], unless that is nullptr.
static void mdp_chain(const Mdp *mdp, const double *policy, double *chain, double *rewards) {
    const int n = mdp->states;
    memset(chain, 0, sizeof *chain * (size_t)n * (size_t)n);
    for (int s = 0; s < n; s++) {
        double reward = 0;
        for (int a = 0; a < mdp->actions; a++) {
            const double chance = policy[s * mdp->actions + a];
            const ptrdiff_t row = mdp_row(mdp, s, a);
            vector_add(chain + (ptrdiff_t)s * n, chance, mdp->transitions + row, n);
            if (rewards) reward += chance * vector_dot(mdp->transitions + row, mdp->rewards + row, n);
        }
        if (rewards) rewards[s] = reward;
    }
}

bool mdp_settle(Mdp *mdp, Error *error) {
    const int n = mdp->states;
    double *chain = vector_new((size_t)n * (size_t)n);
    double *system = vector_new((size_t)n * (size_t)n);
    double *ones = vector_new((size_t)n);
    mdp_chain(mdp, mdp->behaviour, chain, nullptr);
    // (I − Pᵀ + 11ᵀ) d = 1, which is regular just if d is unique.
    for (int i = 0; i < n; i++) {
        ones[i] = mdp->distribution[i] = 1;
        for (int j = 0; j < n; j++) system[i * n + j] = (i == j) - chain[j * n + i] + 1;
    }
    const bool unique = algebra_least_squares(system, n, ones, mdp->distribution, 1) == n;
    for (int i = 0; i < n; i++)
        if (mdp->distribution[i] < 1e-13) mdp->distribution[i] = 0;
    free(chain);
    free(system);
    free(ones);
    return unique ||
           refuse(error, "the behaviour policy has more than one stationary distribution, since some "
                         "states never reach each other: give a \"distribution\" of the states");
}

bool mdp_check_coverage(const Mdp *mdp, const double *target, Error *error) {
    for (int i = 0; i < mdp->states * mdp->actions; i++)
        if (target[i] > 0 && mdp->behaviour[i] == 0)
            return refuse(error,
                          "in state %d the target policy takes action %d, which the behaviour policy never "
                          "takes there, so its value cannot be learnt",
                          i / mdp->actions, i % mdp->actions);
    return true;
}

Values values_new(const Mdp *mdp) {
    const size_t n = (size_t)mdp->states;
    return (Values){vector_new(n), vector_new(n * (size_t)mdp->actions), vector_new(n * n),
                    vector_new(n * n + n)};
}

void values_clear(Values *values) {
    free(values->state);
    free(values->action);
    free(values->visits);
    free(values->scratch);
    *values = (Values){0};
}

void values_solve(Values *values, const Mdp *mdp, const double *policy) {
    const int n = mdp->states;
    double *rewards = values->scratch;
    double *system = values->scratch + n;
    mdp_chain(mdp, policy, system, rewards);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) system[i * n + j] = (i == j) - mdp->gamma * system[i * n + j];
    static_assert(MAX_INVERTED - MAX_STATES >= 0, "the chain must fit");
    algebra_invert(system, n, values->visits);
    for (int s = 0; s < n; s++) values->state[s] = vector_dot(values->visits + (ptrdiff_t)s * n, rewards, n);
    for (int pair = 0; pair < n * mdp->actions; pair++) {
        const ptrdiff_t row = (ptrdiff_t)pair * n;
        values->action[pair] = vector_dot(mdp->transitions + row, mdp->rewards + row, n) +
                               mdp->gamma * vector_dot(mdp->transitions + row, values->state, n);
    }
}

void mdp_add_moments(const Mdp *mdp, const double *policy, const double *features, int size,
                     Moments *moments) {
    const int n = mdp->states;
    double *chain = vector_new((size_t)n * (size_t)n);
    double *rewards = vector_new((size_t)n);
    double *next = vector_new((size_t)size);
    mdp_chain(mdp, policy, chain, rewards);
    for (ptrdiff_t s = 0; s < n; s++) {
        vector_mix(next, chain + s * n, features, n, size);
        moments_add(moments, &(Transition){features + s * size, next, rewards[s], mdp->gamma, 1},
                    mdp->distribution[s]);
    }
    free(chain);
    free(rewards);
    free(next);
}

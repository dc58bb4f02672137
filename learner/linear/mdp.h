// A finite MDP with features, a behaviour policy and a target policy.
#pragma once

#include "common/memory.h"
#include "learner/linear/moments.h"

#include <stdint.h>

enum { MAX_STATES = 1024, MAX_MDP_ACTIONS = 1024, MAX_MDP_FEATURES = 1024, MAX_MDP_ENTRIES = 1 << 23 };

typedef struct {
    int states, actions, features;
    double gamma;
    double *transitions, *rewards; // [state][action][next state]
    double *phi;                   // [state][feature]
    double *behaviour, *target;    // [state][action]
    double *distribution;          // of the states, d
    double *start;                 // an evaluator's first weights
    // What an actor can tell apart: states with the same observation share a row of its logits.
    int observation_count;
    int *observations; // [state]
    double *logits;    // [observation][action], an actor's first parameters
} Mdp;

// Everything is zero, but that each state is its own observation.
Mdp *mdp_new(int states, int actions, int features, double gamma, Error *error);
void mdp_destroy(Mdp **mdp);

// Where the next states of a state and an action start, in `transitions` and `rewards`.
static inline ptrdiff_t mdp_row(const Mdp *mdp, int state, int action) {
    return ((ptrdiff_t)state * mdp->actions + action) * mdp->states;
}

// Sets `distribution` to the behaviour policy's stationary one. It fails if there are several.
bool mdp_settle(Mdp *mdp, Error *error);
// Fails if the target policy takes an action that the behaviour policy never does.
bool mdp_check_coverage(const Mdp *mdp, const double *target, Error *error);

// No policy has a value larger than this, in size.
double mdp_value_bound(const Mdp *mdp);

// Adds the exact moments of a policy's state values, for features [state][size].
void mdp_add_moments(const Mdp *mdp, const double *policy, const double *features, int size,
                     Moments *moments);

// A policy's exact values.
typedef struct {
    double *state, *action; // V [state] and Q [state][action]
    double *visits;         // the inverse of I − γP: discounted visits, [from][to]
    double *scratch;
} Values;

Values values_new(const Mdp *mdp);
void values_clear(Values *values);
void values_solve(Values *values, const Mdp *mdp, const double *policy);

// The examples.
Mdp *mdp_random(int64_t seed, int states, int actions, int features, Error *error);
Mdp *mdp_baird(Error *error);
Mdp *mdp_aliased(Error *error);

// About a feature for every ten states, as the GTD paper has it.
static inline int mdp_usual_features(int states) {
    return states < 5 ? 1 : (states + 5) / 10;
}

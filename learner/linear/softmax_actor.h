// A softmax policy over an MDP's observations, and the gradient (4) of its value under a linear functional
// critic.
#pragma once

#include "learner/linear/feature_map.h"

typedef struct {
    const Mdp *mdp;
    int size;       // of θ
    double *logits; // θ, [observation][action]
    double *policy; // [state][action]
    FeatureMap map;
    double *choices; // [observation][action], the same policy
    double *picks;   // the identity over actions: weights that pick one
    double *features;
} SoftmaxActor;

// It starts from the MDP's logits.
SoftmaxActor *softmax_actor_new(const Mdp *mdp, MapKind kind, Error *error);
void softmax_actor_destroy(SoftmaxActor **actor);
// Call it after a change of `logits`.
void softmax_actor_refresh(SoftmaxActor *actor);

// φ(state, action; θ), and its mean ψ(state; θ) over the policy's actions.
void softmax_actor_phi(const SoftmaxActor *actor, int state, int action, double *out);
void softmax_actor_psi(const SoftmaxActor *actor, int state, double *out);

enum { EVERY_STATE = -1 };

// Equation 4 at one state, or its mean over d. `second_term` weights the gradient through the critic's
// features.
void softmax_actor_gradient(SoftmaxActor *actor, int state, const double *xi, double second_term,
                            double *out);

// Returns the true J, and gives its true gradient, by the emphatic formula (2).
double softmax_actor_truth(const SoftmaxActor *actor, double *gradient);

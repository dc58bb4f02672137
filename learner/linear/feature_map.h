// The features φ(s, a; θ) of a linear functional critic, which depend on the policy.
#pragma once

#include "learner/linear/mdp.h"

typedef enum {
    // Remark 1: the one feature is the policy's true Q, so ξ = 1 is right for every policy. It needs the
    // model.
    MAP_EXACT,
    // Appendix A.2's expansion around the first policy π0: x(s) ⊗ e(a) ⊗ (1, π − π0), for the state's
    // features x.
    // An observation's last action is left out of π − π0, since the others settle it.
    MAP_LOCAL
} MapKind;

enum { MAX_MAP_FEATURES = 1024 };

typedef struct {
    MapKind kind;
    const Mdp *mdp;
    int size;
    const double *policy; // [state][action]
    Values values;
    int code_size;
    double *origin, *code; // π0 and (1, π − π0)
} FeatureMap;

// `policy` is [state][action], and starts as π0. The map reads it again at each feature_map_refresh.
bool feature_map_init(FeatureMap *map, MapKind kind, const Mdp *mdp, const double *policy, Error *error);
void feature_map_clear(FeatureMap *map);
void feature_map_refresh(FeatureMap *map);

// The sum over actions of weights[a] × φ(state, a; θ).
void feature_map_mix(const FeatureMap *map, int state, const double *weights, double *out);

// Adds `scale` times the derivative of that mix, dotted with ξ, by each of the policy's probabilities.
// `slopes` is [observation][action].
void feature_map_add_slopes(const FeatureMap *map, int state, const double *weights, const double *xi,
                            double scale, double *slopes);

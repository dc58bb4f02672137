// The methods of off-policy evaluation. With A = E[φ(φ − γρφ')ᵀ], b = E[ρrφ] and C = E[φφᵀ], each GTD seeks
//
//     min over θ, max over ν, of   νᵀ(b − Aθ) + ½ θᵀPθ − ½ νᵀQν
//
// and they differ only in the penalties P and Q.
#pragma once

#include "common/error.h"

// Its error is δ = reward + discount × next·θ − own × now·θ.
typedef struct {
    const double *now, *next;
    double reward, discount, own;
} Transition;

// The GTD paper puts the importance ratio on the target alone. Putting it on the `whole` error changes no
// mean, since its own mean is 1 in every state, and takes away the noise that grows with the values.
static inline Transition transition_of(const double *now, const double *next, double reward, double gamma,
                                       double ratio, bool whole) {
    return (Transition){now, next, ratio * reward, ratio * gamma, whole ? ratio : 1};
}

// covariance × C + identity × I
typedef struct {
    double covariance, identity;
} Penalty;

typedef enum { METHOD_GTD, METHOD_TD, METHOD_TDC, METHOD_TARGET, METHOD_LSTD } MethodKind;
typedef enum { SIGMA_UNUSED, SIGMA_PRIMAL, SIGMA_DUAL } SigmaPlace;

typedef struct {
    const char *name;
    MethodKind kind;
    SigmaPlace sigma;     // which penalty σ multiplies
    Penalty primal, dual; // P and Q
} Method;

enum { MAX_METHODS = 12 };

const Method *method_find(const char *name, Error *error);
// Names between commas. Returns how many, or 0.
int method_find_list(const char *names, const Method *out[MAX_METHODS], Error *error);

// P and Q at this σ. `ridge` is the regulariser λ, which adds λI to P.
void method_penalties(const Method *method, double sigma, double ridge, Penalty *primal, Penalty *dual);

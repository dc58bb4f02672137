// The stochastic primal-dual update, which is every GTD's. It moves four methods at once, one in each lane of
// a vector, on the same transition. Lanes never mix, so a method has the same bits in any company.
#pragma once

#include "learner/linear/method.h"

enum { SADDLE_LANES = 4 };

typedef double Lanes __attribute__((vector_size(SADDLE_LANES * sizeof(double)), aligned(sizeof(double))));

// A penalty's coefficient is fixed + σ × per_sigma.
typedef struct {
    Lanes fixed, per_sigma;
} Coefficient;

typedef struct {
    Coefficient primal_covariance, primal_identity, dual_covariance, dual_identity;
    Lanes semi;       // 1 for TD and TDC, which move θ along φ by δ itself and not by its estimate φ·ν
    Lanes corrected;  // 0 for TD, which leaves out the gradient of the next value
    Lanes dual_ratio; // of ν's step to θ's
} Saddle;

// For the kinds METHOD_GTD, METHOD_TD and METHOD_TDC.
void saddle_set(Saddle *saddle, int lane, const Method *method, double ridge, double dual_ratio);

// Inline, so that a caller can compile it for its instruction set.
[[gnu::always_inline]] static inline void saddle_step(const Saddle *saddle, Lanes *restrict theta,
                                                      Lanes *restrict nu, int size, const Transition *t,
                                                      double alpha, double sigma) {
    const double *restrict now = t->now;
    const double *restrict next = t->next;
    Lanes value = now[0] * theta[0];
    Lanes next_value = next[0] * theta[0];
    Lanes estimate = now[0] * nu[0];
    for (int i = 1; i < size; i++) {
        value += now[i] * theta[i];
        next_value += next[i] * theta[i];
        estimate += now[i] * nu[i];
    }
    const Lanes delta = t->reward - t->own * value + t->discount * next_value;

    const Lanes p_covariance = saddle->primal_covariance.fixed + sigma * saddle->primal_covariance.per_sigma;
    const Lanes p_identity = saddle->primal_identity.fixed + sigma * saddle->primal_identity.per_sigma;
    const Lanes q_covariance = saddle->dual_covariance.fixed + sigma * saddle->dual_covariance.per_sigma;
    const Lanes q_identity = saddle->dual_identity.fixed + sigma * saddle->dual_identity.per_sigma;
    const Lanes dual_alpha = alpha * saddle->dual_ratio;

    // θ += α (Aᵀν − Pθ) and ν += α (b − Aθ − Qν), with this transition in place of each expectation.
    const Lanes along_now =
        alpha * ((1 - saddle->semi) * t->own * estimate - p_covariance * value + saddle->semi * delta);
    const Lanes along_next = alpha * t->discount * saddle->corrected * estimate;
    const Lanes dual_along_now = dual_alpha * (delta - q_covariance * estimate);
    const Lanes keep = 1 - alpha * p_identity;
    const Lanes dual_keep = 1 - dual_alpha * q_identity;
    for (int i = 0; i < size; i++) {
        theta[i] = keep * theta[i] - along_next * next[i] + along_now * now[i];
        nu[i] = dual_keep * nu[i] + dual_along_now * now[i];
    }
}

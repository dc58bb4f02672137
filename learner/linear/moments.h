// The means A, b and C of method.h over any number of transitions, and the closed forms that follow from
// them.
#pragma once

#include "learner/linear/method.h"

enum { MAX_MOMENT_FEATURES = 2048 };

typedef struct Moments Moments;

Moments *moments_new(int size);
void moments_destroy(Moments **moments);
void moments_clear(Moments *moments);

// A transition is linear in what follows the state, so it may hold expectations over that.
void moments_add(Moments *moments, const Transition *transition, double weight);

// False if a sum has overflowed. The functions below need finite sums.
bool moments_are_finite(Moments *moments);

// The θ at which the method's mean update stands still, for a constant σ. With no method, the solution of
// (A + ridge I) θ = b. Returns whether it is the only one.
bool moments_fixed_point(Moments *moments, const Method *method, double sigma, double ridge, double *theta);

// How many features are independent.
int moments_rank(Moments *moments);
// Whether TD(0)'s mean update stays bounded, with each feature scaled to a mean square of 1.
bool moments_suit_td(Moments *moments, double ridge);
// ‖b − Aθ‖ / ‖b‖, with the features scaled likewise.
double moments_residual(Moments *moments, const double *theta);
// The root of the mean squared projected Bellman error: ‖b − Aθ‖ in the norm of C's inverse.
double moments_projected_error(Moments *moments, const double *theta);

// One method, learning from one transition at a time.
#pragma once

#include "learner/linear/method.h"
#include "learner/linear/schedule.h"

typedef struct {
    const Method *method;
    Schedule alpha, sigma;
    bool relative;     // α is divided by the typical ‖φ‖² so far, which makes it fit features of any size
    bool whole_ratio;  // for transition_of
    double dual_ratio; // of ν's step to θ's
    double ridge;      // λ
    Schedule beta;     // the step of Algorithm 2's target
    double radius;     // its B2; B1 is twice as large
} Tuning;

typedef struct Evaluator Evaluator;

// The weights start at `start`, or at 0 if that is nullptr.
Evaluator *evaluator_new(const Tuning *tuning, int size, const double *start);
void evaluator_destroy(Evaluator **evaluator);

void evaluator_step(Evaluator *evaluator, const Transition *transition);
// Valid until the next call. LSTD solves its equations for each.
const double *evaluator_weights(Evaluator *evaluator);
// In how many steps Algorithm 2's projections changed something.
int64_t evaluator_projections(const Evaluator *evaluator);

// Whether the weights are still far from overflow. If not, the error has the likely cause.
bool evaluator_check(Evaluator *evaluator, Error *error);
// Says that it diverged, and why it may have. Returns false.
bool evaluator_blame(const Evaluator *evaluator, Error *error);

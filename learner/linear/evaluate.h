// Runs methods on an MDP's sampled transitions, and measures them against its exact solution.
#pragma once

#include "learner/linear/evaluator.h"
#include "learner/linear/sampler.h"

#include <jansson.h>
#include <stdio.h>

typedef struct {
    int64_t seed, steps;
    int64_t points;    // of each curve, after the one at step 0
    FILE *curves;      // or nullptr
    const char *label; // of the curves; nullptr for the method's name
} Trial;

typedef struct {
    Sampler sampler;
    Moments *moments;
    Values values;
    double *solution; // θ*, where Aθ = b
    bool unique;
} Testbed;

// Also writes the curves' header.
Testbed testbed_new(const Mdp *mdp, const Trial *trial);
void testbed_clear(Testbed *testbed);

// Adds the method's results to `report`. It fails if the method diverges, with its curve and results up to
// there.
bool testbed_run(Testbed *testbed, const Tuning *tuning, const Trial *trial, json_t *report, Error *error);

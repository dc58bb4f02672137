// The value of any policy, from a run's stored experience and its trained critics, with no simulator.
#pragma once

#include "common/policy_file.h"
#include "learner/linear/method.h"

typedef struct Scorer Scorer;

// Loads the run's newest checkpoint and its replay. It changes nothing in the folder.
Scorer *scorer_new(const char *run, Error *error);
void scorer_destroy(Scorer **scorer);

typedef struct {
    const Method *method;
    double sigma, ridge;
    int64_t samples; // transitions, which are the same for every policy
} Scoring;

// Two estimates of the discounted return, as a mean over the stored states and over the critics.
typedef struct {
    double linear; // by the method's fixed point on each critic's last hidden layer
    double critic; // the critics' own answer
} Estimates;

bool scorer_estimate(Scorer *scorer, const Scoring *scoring, const Policy *policy,
                     const PolicyContext *context, int member, Estimates *out, Error *error);

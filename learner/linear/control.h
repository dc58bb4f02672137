// The functional actor-critic's Algorithm 1, with a linear critic, on a finite MDP.
#pragma once

#include "learner/linear/evaluate.h"
#include "learner/linear/feature_map.h"

typedef struct {
    Tuning critic;
    MapKind map;
    double kappa;       // the actor's step is κβ
    double second_term; // its weight in equation 4
    double spread; // how far from the actor's are the logits of the policies that the critic learns about
} Control;

// Gives a new report. If the critic diverges it fails, with the curve up to there.
bool control_run(const Mdp *mdp, const Control *control, const Trial *trial, json_t **report, Error *error);

// The experiment of the GTD paper's Figure 3: methods race on many random MDPs of random sizes.
#pragma once

#include "learner/linear/saddle.h"
#include "learner/linear/schedule.h"

typedef struct {
    const Method *methods[SADDLE_LANES];
    int method_count;
    Schedule alpha, sigma;
    int64_t seed, mdps, steps;
    int threads;
} Race;

// One MDP of the race.
typedef struct {
    int64_t seed; // of mdp_random and of its sampler
    int states, actions;
    double index[SADDLE_LANES]; // equation 16: the sum of ‖θ − θ*‖ over the steps, / 1000; infinite after
                                // divergence
} Heat;

// Fills `heats`, one for each MDP. They do not depend on the threads.
void race_run(const Race *race, Heat *heats);

// From 0. Of two methods with the same index, the one listed first is ahead.
int heat_place(const Heat *heat, int method_count, int method);

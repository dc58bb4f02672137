// The loop that drives a learner to its end, and looks after its local actors, the screen and signals.
#pragma once

#include "learner/learner.h"

typedef struct {
    Config config;
    LearnerOptions learner;
    int64_t actors; // local ones
    double seconds; // after which it stops as if it were finished; 0 for no limit
} Job;

// Returns the exit status. Unless that is a failure's, `last` is how far the run came.
int drive(const Job *job, Progress *last, Error *error);

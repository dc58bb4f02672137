// The loop that drives a learner to its end, and looks after its local actors, the screen and signals.
#pragma once

#include "learner/learner.h"

typedef struct {
    Config config;
    LearnerOptions learner;
    int64_t actors; // local ones
    // If it is there, it is asked between steps, and can stop the run as if that were finished.
    bool (*enough)(void *context, const Progress *progress);
    void *context;
} Job;

// Returns the exit status. Unless that is a failure's, `last` is how far the run came.
int drive(const Job *job, Progress *last, Error *error);

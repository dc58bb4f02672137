// One noise-free episode, played a slice at a time.
#pragma once

#include "actor/player.h"
#include "common/policy.h"

// An episode that has not ended by then is cut.
enum { MAX_EVALUATION_FRAMES = 1000000 };

// The caller fills in the first four.
typedef struct {
    Player *player;
    const Policy *policy;
    int member;
    Reset reset;

    int64_t steps;
    double total, metrics[MAX_TASK_METRICS];
    bool faulted; // the total is of the steps before the fault
    Error fault;
} Evaluation;

// Plays up to `steps` more, and says whether the episode is over.
bool evaluation_advance(Evaluation *evaluation, int64_t steps);

// How far a run has come, for showing to people.
#pragma once

#include <stdint.h>

// A return is NaN until there is one.
typedef struct {
    int64_t frames, total_frames, warmup_frames;
    int64_t eval_frames; // of the latest evaluation
    double train_return, eval_return;
    double waiting; // the share of its time that the learner has waited for data
    int actors;
} Progress;

// Above this, the actors are the bottleneck.
#define WAITING_TOO_MUCH 0.2

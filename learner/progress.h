// How far a run has come, for showing to people.
#pragma once

#include <stdint.h>

// A return is NaN until there is one.
typedef struct {
    int64_t frames, total_frames, warmup_frames;
    int64_t eval_frames; // of the latest evaluation
    double train_return, eval_return;
    double update_seconds, wait_seconds;
    int actors;
} Progress;

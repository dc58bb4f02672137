// How far a run has come, for showing to people.
#pragma once

#include "learner/plan.h"

#include <jansson.h>

// A return is NaN until there is one.
typedef struct {
    int64_t frames, total_frames, warmup_frames, iterations;
    int64_t eval_frames; // of the latest evaluation
    int64_t checkpoint_frames;
    int64_t lag_rounds; // played, and not yet trained on
    double train_return, eval_return;
    int actors, late_actors, streams;
    bool disk_behind;

    // Times are by system_seconds.
    double started;  // when the run's clock would have said 0
    double advanced; // when `frames` last changed
    double since;    // the speed is measured from here, which is after warm-up
    int64_t since_frames;
    double updating, waiting;               // the learner's seconds in this launch
    double recent_updating, recent_waiting; // the same, fading
} Progress;

Progress progress_new(const Plan *plan, double launched);

// The learner has reached this version, after so many more seconds in iterations and waiting for data.
void progress_advance(Progress *progress, const Plan *plan, int64_t version, double updating, double waiting);

// Frames a second.
double progress_speed(const Progress *progress);

// The share of its time that the learner has waited for data: lately, or in all of this launch.
double progress_waiting(const Progress *progress, bool lately);

// "learner", "actors" or "disk".
const char *progress_bottleneck(const Progress *progress, bool lately);

// What `fac status` shows. A new reference.
json_t *progress_to_json(const Progress *progress);

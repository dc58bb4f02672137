// An environment: a description, reset and step, in doubles. Every kind of task implements this.
#pragma once

#include "common/description.h"

#include <stdint.h>

// All three follow from the run's schedule.
typedef struct {
    uint64_t seed;
    bool evaluation;
    int64_t frames; // that the run has played, for curricula
} Reset;

typedef enum { EPISODE_OPEN, EPISODE_TRUNCATED, EPISODE_TERMINATED } EpisodeEnd;

// The caller provides the arrays, and clears all but the observation before each step.
typedef struct {
    double *observation;
    double *metrics; // this frame's part of each named metric; an episode's parts are added up
    double reward;
    EpisodeEnd end;
} Frame;

// After a reset or a step has failed, only a reset may follow.
typedef struct Environment Environment;
struct Environment {
    Description description;
    bool (*reset)(Environment *environment, const Reset *reset, double *observation, Error *error);
    // `action` is in the task's own units.
    bool (*step)(Environment *environment, const double *action, Frame *frame, Error *error);
    // Frees all but the description.
    void (*destroy)(Environment *environment);
    const struct Physics
        *physics; // what a video shows; nullptr unless the task is a MuJoCo model of fac's own
    // Puts back in `physics` what was left out for speed: meshes, cameras, lights. A reset must follow. It is
    // nullptr if nothing was left out.
    bool (*load_visuals)(Environment *environment, Error *error);
};

// The learning itself, with no threads, sockets or files: rounds go in, and versions come out.
#pragma once

#include "learner/compute/compute.h"
#include "learner/plan.h"
#include "learner/round.h"

#include <jansson.h>
#include <stdatomic.h>

#include "common/description.h"

typedef struct Training Training;

// A version of the parameters. Whoever gets it owns both parts.
typedef struct {
    int64_t number;
    Policy *policy; // NULL unless the plan publishes it
    json_t *line;   // for metrics.jsonl; NULL unless the plan logs it
} Version;

// It keeps `plan`, `task` and `compute`.
Training *training_new(const Config *config, const Plan *plan, const Description *task, Compute *compute,
                       Error *error);
void training_destroy(Training **training);

// Version 0, before any round.
Version training_first_version(Training *training);

// Takes in the next round, and does the iterations that it buys. `waited` is how many seconds the round was
// late. It fails at once if `stop` becomes true.
bool training_consume(Training *training, const Round *round, double waited, const atomic_bool *stop,
                      Version *version, Error *error);

void version_clear(Version *version);

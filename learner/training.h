// The learning itself, with no threads or sockets: rounds go in, and versions come out.
#pragma once

#include "learner/experience.h"
#include "learner/storage/checkpoint.h"

#include <stdatomic.h>

typedef struct Training Training;

// A version of the parameters. Whoever gets it owns its parts.
typedef struct {
    int64_t number;
    Policy *policy;                      // nullptr unless the plan publishes it
    json_t *line;                        // for metrics.jsonl; nullptr unless the plan logs it
    State *state;                        // the training's, if the trainer was asked for it
    double update_seconds, wait_seconds; // since the version before
} Version;

// It keeps `plan`, `task` and `compute`, and copies `demos`, which may be nullptr.
Training *training_new(const Config *config, const Plan *plan, const Description *task, Demos *demos,
                       Compute *compute, Error *error);
void training_destroy(Training **training);

// For questions about what it has learnt.
Agent *training_agent(const Training *training);

// A new State with all of the training but replay; or nullptr, if the device has failed.
State *training_save(Training *training, Error *error);
// Brings a new training to a checkpoint that was found, and rebuilds replay from the log.
bool training_restore(Training *training, const Checkpoint *checkpoint, JournalOf journal, Error *error);

// Gives a new run what it starts from: another run's networks and normaliser, and the demonstrations' moments
// and values. Either may be nullptr.
bool training_prime(Training *training, State *donor, Demos *demos, Error *error);

// The version after the rounds so far. Ask only for version 0: training_consume gives the others.
bool training_version(Training *training, Version *version, Error *error);

// Takes in the next round, and does the iterations that it buys. `waited` is how many seconds the round was
// late. It fails at once if `stop` becomes true.
bool training_consume(Training *training, const Round *round, double waited, const atomic_bool *stop,
                      Version *version, Error *error);

void version_clear(Version *version);

// What a new run may start from: the demonstrations that `demos` names, and the run that `init` names.
// Neither is read again once the run has a checkpoint.
#pragma once

#include "learner/storage/checkpoint.h"
#include "learner/storage/demos.h"

// Whoever starts the learner knows the formats that demonstrations come in.
typedef struct {
    bool (*check)(const Config *config, Error *error);
    Demos *(*read)(const Config *config, const Description *task, Error *error);
} Importer;

// What can be refused before an actor has described the task.
bool prior_check(const Config *config, Importer importer, Error *error);

// The newest sound checkpoint of `init`, whose task and networks must have this run's shapes. Its state is
// nullptr if there is no `init`. The caller clears it, after a failure too.
bool prior_open_donor(Checkpoint *donor, const Config *config, const Description *task, Error *error);

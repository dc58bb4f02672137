// Demonstrations for a new run, from the Minari dataset or the run's folder that `demos` names.
#pragma once

#include "common/config.h"
#include "learner/storage/demos.h"

// What can be checked before the task is known.
bool import_check(const Config *config, Error *error);

Demos *import_demos(const Config *config, const Description *task, Error *error);

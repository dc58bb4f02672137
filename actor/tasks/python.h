// Environments in Python. They run in a Python process that has loaded fac as a library, and python/fac/
// offers them through the table of a plug-in.
#pragma once

#include "actor/tasks/environment.h"
#include "common/config.h"

// Whether this process is Python. If not, the error is STATUS_NEEDS_PYTHON.
bool python_is_here(Error *error);

// The environment that `spec->code` names.
Environment *python_create(const TaskSpec *spec, Error *error);

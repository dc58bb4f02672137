// A task's model, from the installed files and its domain's edits. After a failure, clear `physics`.
#pragma once

#include "actor/tasks/suite/suite.h"

// With its meshes, skins, cameras and lights.
bool model_load_whole(Physics *physics, const SuiteTask *task, Error *error);

// Without all that neither moves anything nor is read by the task. It simulates to the same bits.
bool model_load_lean(Physics *physics, const SuiteTask *task, Error *error);

// For the domains' edits. Removes the parts of that type whose names are in the list, which ends with
// nullptr.
void model_remove(mjSpec *spec, mjtObj type, const char *const *names);
void model_set_floor(mjSpec *spec, double half_width);

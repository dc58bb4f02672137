// Environments that implement include/fac/plugin.h.
#pragma once

#include "actor/tasks/environment.h"
#include "common/config.h"
#include "include/fac/plugin.h"

// From the shared library `spec->code`, which stays loaded.
Environment *plugin_load(const TaskSpec *spec, Error *error);

// From a table of functions, wherever they live.
Environment *plugin_create(const FacPlugin *table, const FacOption *options, int option_count, Error *error);

// The spec's options, as a plug-in takes them. Returns their number.
int plugin_options(const TaskSpec *spec, FacOption options[MAX_TASK_OPTIONS]);

// What `fac train` and `fac learner` share: the run options, and the loop that drives a learner to its end.
#pragma once

#include "cli/command.h"

// clang-format off
#define RUN_OPTIONS \
    {"out", "DIR", "the run's folder (default: a new one under runs/)", false}, \
    {"seed", "S", "the same as seed=S", true}, \
    {"frames", "N", "the same as frames=N: 500000, 500k or 5e5", true}, \
    {"preset", "NAME", "default or paper; a file's settings, then the command line's, change it", true}, \
    {"config", "FILE", "settings in YAML, such as another run's config.yaml", false}, \
    {"device", "DEVICE", "the same as device=DEVICE", true}, \
    JSON_OPTION
// clang-format on

// The resolved settings, with a task that exists and takes the options given.
bool drive_config(const Arguments *arguments, bool has_actors, Config *config, Error *error);

// Runs a learner on `address`, with so many local actors. Returns the exit status.
int drive_run(const Arguments *arguments, const Config *config, const char *address, int local_actors,
              Error *error);

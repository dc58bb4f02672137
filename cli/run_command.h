// What `fac train` and `fac learner` share: the run options, and what is said before and after a run.
#pragma once

#include "cli/command.h"

// clang-format off
#define RUN_OPTIONS \
    {"out", "DIR", "the run's folder (default: a new one under runs/)", false}, \
    {"resume", "DIR", "go on with the run in DIR; with a TASK, start it there if there is none", false}, \
    {"seed", "S", "the same as seed=S", true}, \
    {"frames", "N", "the same as frames=N: 500000, 500k or 5e5", true}, \
    {"preset", "NAME", "default, paper, rlpd or sac; a file's settings, then the command line's, change it", true}, \
    {"config", "FILE", "settings in YAML, such as another run's config.yaml", false}, \
    {"demos", "PATH", "a Minari dataset or a run's folder, which fills half of each batch", true}, \
    {"init", "DIR", "start from that run's actors, critics and normaliser", true}, \
    {"device", "DEVICE", "the same as device=DEVICE", true}, \
    JSON_OPTION
// clang-format on

// Runs a learner, with local actors or without. Returns the exit status.
int run_command_run(const Arguments *arguments, bool has_actors, Error *error);

// Sets the task that was named, with what follows from it, and makes sure that it can be made here if need
// be.
bool run_command_task(Config *config, const char *name, bool has_actors, Error *error);

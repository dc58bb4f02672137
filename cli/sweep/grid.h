// From a sweep's command line to its runs: tasks × settings × seeds.
#pragma once

#include "cli/command.h"

enum { MAX_SWEEP_RUNS = 10000 };

typedef struct {
    char *folder;
    char *log;    // beside the folder
    char **words; // of the `fac train` that starts or finishes it, from "train" on. They end with nullptr
} SweepRun;

typedef struct {
    SweepRun *runs; // by seed first, so that a sweep half done has every combination
    int count;
    int threads, actors; // the most that one run takes
} Grid;

// Refuses whatever settings and tasks `fac train` would. Tasks that are code are tried only if `local`.
bool grid_make(Grid *grid, const Arguments *arguments, bool local, Error *error);
void grid_clear(Grid *grid);

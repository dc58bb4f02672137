// Runs a sweep on this machine, a few runs at a time.
#pragma once

#include "cli/sweep/grid.h"

typedef enum { RUN_WAITING, RUN_GOING, RUN_DONE, RUN_FAILED, RUN_STOPPED } RunState;

// Fills `states`, one for each run, and returns the signal that stopped the sweep, or 0. No run outlives it.
int pool_run(const Grid *grid, const char *program, int jobs, RunState *states);

// A sweep as text for a shell. Whatever the user typed is quoted, and stays out of Slurm's directives.
#pragma once

#include "cli/sweep/grid.h"

// One run's command, with no newline.
void script_command(FILE *file, const char *program, const SweepRun *run);

// A Slurm array with an element for each run, of which at most `jobs` go at once, unless that is 0.
bool script_write_array(const char *path, const Grid *grid, const char *program, int jobs, Error *error);

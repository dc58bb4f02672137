// Starting a kernel takes longer than a small task's work. So a stage of small tasks is one kernel, and this
// decides which of its blocks does which tile.
#pragma once

#include "learner/compute/cuda/stage.h"

// Also finds the stage's waits. The timetable is in the host's memory, and has no counters. Its tasks and
// waits are the stage's; the caller frees first_job and jobs.
Timetable timetable_plan(Stage *stage, int blocks);

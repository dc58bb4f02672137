// Making a task once before a run starts, so that a bad one is refused at once.
#pragma once

#include "common/config.h"

// Code is tried in a process of its own: its threads, signal handlers and crashes stay out of the learner.
bool trial_run(const TaskSpec *task, Error *error);

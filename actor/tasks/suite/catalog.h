// The built-in tasks. A new one is a file in this folder, and a name here.
#pragma once

#include "actor/tasks/tasks.h"

#define BUILT_IN_TASKS(X) X(cartpole_swingup) X(cheetah_run) X(hopper_hop) X(walker_walk)

#define DECLARE_TASK(task) extern const Task task;
BUILT_IN_TASKS(DECLARE_TASK)

// The built-in tasks. A new one is a file in this folder, and a name here.
#include "actor/tasks/tasks.h"

#define BUILT_IN(X) X(cartpole_swingup) X(cheetah_run) X(hopper_hop) X(walker_walk)

#define DECLARE(task) extern const Task task;
#define ADDRESS(task) &(task),

BUILT_IN(DECLARE)

const Task *const task_catalog[] = {BUILT_IN(ADDRESS) NULL};

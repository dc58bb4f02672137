// A stand-in for `fac bench stream`, with cheetah-run's shape and no physics. `task.sleep=SECONDS` makes each
// frame of training take so long.
#pragma once

#include "actor/tasks/tasks.h"

extern const Task idle_task;

// The environment that a task file declares.
#pragma once

#include "actor/tasks/environment.h"
#include "common/config.h"

// From `task->bundle`, which must outlive it; or from the disk, if there is none.
Environment *robot_create(const TaskSpec *task, Error *error);

#include "actor/tasks/suite/catalog.h"

#define ADDRESS(task) &(task),

const Task *const task_catalog[] = {BUILT_IN_TASKS(ADDRESS) nullptr};

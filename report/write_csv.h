// Curves as the `step,reward,seed` CSV in which results are published.
#pragma once

#include "common/memory.h"
#include "report/groups.h"

// Columns `task` and `label` follow where there is more than one. The caller frees the data.
Bytes write_csv(const Groups *groups, const char *x, const char *metric);

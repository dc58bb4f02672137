// Handing a command over to Python, for a task that is written in it.
#pragma once

#include "common/error.h"

// Replaces this process with a Python that runs the same command in lib/libfac.so. It returns only if it
// fails.
void python_take_over(int count, char **words, Error *error);

// The CPU back end: a lane is a thread.
#pragma once

#include "learner/compute/compute.h"

Compute *cpu_new(Config *config, Error *error);

// "OpenBLAS X.Y.Z" and "oneDNN X.Y.Z", a line each.
void cpu_library_versions(char *text, size_t size);

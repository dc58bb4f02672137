// MuJoCo looks on the disk for any file that it was not given, and offers no way to forbid that. So a model
// from elsewhere is compiled where the kernel refuses to open files.
#pragma once

#include "common/error.h"

// Runs `work` to its end on a thread that can open no file, and nor can the threads that it starts.
bool sealed_run(bool (*work)(void *context, Error *error), void *context, Error *error);

// A folder that is written under another name, and appears only when it is whole.
#pragma once

#include "common/file.h"

#include <signal.h>

enum { DRAFT_SIGNALS = 3 };

typedef struct {
    char path[PATH_MAX];   // where it is to appear
    char folder[PATH_MAX]; // where to write
    sigset_t signals;      // that were blocked before
    struct sigaction actions[DRAFT_SIGNALS];
} Draft;

// For the main thread. `path` must be new or an empty folder. SIGINT, SIGTERM and SIGHUP wait from now until
// draft_end.
bool draft_begin(Draft *draft, const char *path, Error *error);
// Fails if such a signal is waiting.
bool draft_continue(Error *error);
bool draft_commit(Draft *draft, Error *error);
// Removes the draft, unless it was committed.
void draft_end(Draft *draft);

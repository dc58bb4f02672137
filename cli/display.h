// A run's progress on standard error: a bar on a terminal, and plain lines elsewhere.
#pragma once

#include "learner/progress.h"

typedef struct {
    bool terminal;
    double last_shown;
    int64_t eval_frames; // of the last evaluation shown
} Display;

Display display_new(const Progress *progress);
void display_update(Display *display, const Progress *progress);

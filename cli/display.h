// A run's progress on standard error: a bar on a terminal, and plain lines elsewhere.
#pragma once

#include "learner/progress.h"

#include <stdbool.h>

typedef struct {
    bool terminal;
    double launched;
    double last_shown;
    int64_t eval_frames; // of the last evaluation shown
    // Speed is measured from here: the start, and then the end of the warm-up.
    double since;
    int64_t since_frames;
} Display;

Display display_new(double launched);
void display_update(Display *display, const Progress *progress);

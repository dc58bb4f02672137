// A group's mean and band, ready to draw.
#pragma once

#include "report/groups.h"
#include "report/statistics.h"

typedef struct {
    double x;
    Estimate y;
    int runs; // how many reach this x
} Sample;

typedef struct {
    Sample *samples; // x rises. The caller frees them
    int count;
} Trace;

// Samples the group wherever one of its curves has a point, or evenly where that is too often to see. Curves
// are interpolated, and never extended. With `log_x`, only where x is positive.
Trace trace_group(const Group *group, Band band, bool log_x);

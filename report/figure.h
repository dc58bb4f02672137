// Lays out and draws a figure: a title, a grid of panels, and a legend.
#pragma once

#include "report/canvas.h"
#include "report/groups.h"
#include "report/statistics.h"

// Its text is printable.
typedef struct {
    const char *title, *x_label, *y_label;
    Band band;
    bool log_x, log_y;
    double y_min, y_max; // NAN where the data decide
    int columns;         // 0: whatever fills the grid best
} Style;

// The caller frees `out->data`.
bool figure_draw(const Groups *groups, const Style *style, ImageFormat format, Bytes *out, Error *error);

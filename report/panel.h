// One task's curves, with their axes.
#pragma once

#include "report/axis.h"
#include "report/figure.h"
#include "report/pen.h"
#include "report/trace.h"

#define TICK_GAP 5.0 // from an axis to its numbers

typedef struct {
    const Group *groups;
    Trace *traces; // one for each group
    int count;
    Axis x, y;
} Panel;

// `size` is that of the area inside the axes.
void panel_init(Panel *panel, const Groups *groups, int task, const Style *style, Point size, Pen pen);
void panel_clear(Panel *panel);

// The width of an axis's widest number.
double panel_widest(const Axis *axis, Pen pen);

void panel_draw(const Panel *panel, Box box, Pen pen);

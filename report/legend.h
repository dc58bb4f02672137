// The labels with their lines, in as few rows as fit a width.
#pragma once

#include "report/groups.h"
#include "report/pen.h"

typedef struct {
    const Groups *groups;
    int rows, columns;
    double widths[MAX_LABELS]; // of each column's text
    double width, height;
} Legend;

void legend_arrange(Legend *legend, const Groups *groups, double width, Pen pen);
void legend_draw(const Legend *legend, Point corner, Pen pen);

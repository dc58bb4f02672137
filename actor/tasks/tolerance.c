#include "actor/tasks/tolerance.h"

#include <math.h>

double tolerance(double x, Tolerance shape) {
    if (x >= shape.low && x <= shape.high) return 1;
    if (shape.margin == 0) return 0;
    const double margins = (x < shape.low ? shape.low - x : x - shape.high) / shape.margin;
    if (shape.fall == FALL_GAUSSIAN) return pow(shape.at_margin, margins * margins);
    if (shape.fall == FALL_LONG_TAIL) return 1 / (1 + margins * margins * (1 / shape.at_margin - 1));
    const double distance = shape.fall == FALL_LINEAR ? margins : margins * margins;
    return fmax(0, 1 - distance * (1 - shape.at_margin));
}

double ramp(double x, double low, double margin, double at_margin) {
    return tolerance(x, (Tolerance){low, INFINITY, margin, at_margin, FALL_LINEAR});
}

double at_least(double x, double low, double margin) {
    return tolerance(x, (Tolerance){low, INFINITY, margin, 0.1, FALL_GAUSSIAN});
}

#include "actor/tasks/suite/tolerance.h"

#include <math.h>

double tolerance(double x, Tolerance shape) {
    if (x >= shape.low && x <= shape.high) return 1;
    if (shape.margin == 0) return 0;
    const double margins = (x < shape.low ? shape.low - x : x - shape.high) / shape.margin;
    if (shape.fall == FALL_GAUSSIAN) return pow(shape.at_margin, margins * margins);
    const double distance = shape.fall == FALL_LINEAR ? margins : margins * margins;
    return fmax(0, 1 - distance * (1 - shape.at_margin));
}

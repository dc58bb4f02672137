// The shaping function of the control suite's rewards: 1 within the bounds, falling towards 0 outside them.
#pragma once

typedef enum { FALL_GAUSSIAN, FALL_LINEAR, FALL_QUADRATIC } Fall;

typedef struct {
    double low, high;
    double margin;    // 0 is a sheer drop
    double at_margin; // the value that far outside the bounds
    Fall fall;
} Tolerance;

double tolerance(double x, Tolerance shape);

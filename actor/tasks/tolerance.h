// The shaping function of the control suite's rewards: 1 within the bounds, falling towards 0 outside them.
#pragma once

typedef enum { FALL_GAUSSIAN, FALL_LINEAR, FALL_QUADRATIC, FALL_LONG_TAIL } Fall;

typedef struct {
    double low, high;
    double margin;    // 0 is a sheer drop
    double at_margin; // the value that far outside the bounds
    Fall fall;
} Tolerance;

double tolerance(double x, Tolerance shape);

// 1 from `low` up. Below it, a straight line that has fallen to `at_margin` after `margin`.
double ramp(double x, double low, double margin, double at_margin);

// 1 from `low` up. Below it, a bell curve that has fallen to 0.1 after `margin`.
double at_least(double x, double low, double margin);

// A curve is one metric of one run, or of one seed in a CSV file.
#pragma once

#include "common/error.h"

#include <jansson.h>

// Sums of this many values of this size stay finite.
enum { MAX_CURVES = 100000 };
#define MAX_MAGNITUDE 1e300

typedef struct {
    double x, y;
} Point;

typedef struct {
    char *source; // its path
    char *label;  // a CSV file's, or the user's; otherwise ""
    char *task;   // "" if unknown
    char *seed;   // "" if unknown
    // A run's settings as text, and which of them its preset does not explain. nullptr for a CSV file's
    // curve.
    json_t *settings, *changed;
    Point *points; // x rises
    size_t count, capacity;
} Curve;

typedef struct {
    Curve *items;
    size_t count, capacity;
} Curves;

// Adds an empty curve. The pointer holds until the next is added.
Curve *curves_add(Curves *curves, const char *source, const char *label, const char *task, const char *seed);
// Removes the curves that have no points.
void curves_prune(Curves *curves);
// Cuts each task that is a path to its shortest ending that no other task has.
void curves_shorten_tasks(Curves *curves);
// Keeps the tasks of a list with commas, in its order, and then the curves that name no task.
bool curves_keep_tasks(Curves *curves, const char *list, Error *error);
void curves_clear(Curves *curves);

// False, with nothing added, if the point is not finite or is beyond MAX_MAGNITUDE.
bool curve_append(Curve *curve, Point point);
// The index of the first point at or after `x`.
size_t curve_first_from(const Curve *curve, double x);
// By linear interpolation. False outside the curve.
bool curve_value(const Curve *curve, double x, double *y);
// Ends the curve at `x`, if it goes further. Evaluations fall a little after round numbers, so it
// interpolates.
void curve_cut(Curve *curve, double x);
// Replaces each point by the mean of the last `window` points.
void curve_smooth(Curve *curve, size_t window);

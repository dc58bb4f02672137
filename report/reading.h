// From the paths that a user gives to curves.
#pragma once

#include "common/error.h"
#include "report/curves.h"

#define RETURN_METRIC "eval_return"

typedef struct {
    const char *x;      // "frames", which is a CSV file's `step`, or another key or column
    const char *metric; // nullptr: the return, or else a first CSV file's only metric
    // The usual spelling of a built-in task's name, or nullptr if it is not one.
    const char *(*known_task)(const char *name);

    Curves curves;
    char *adopted;   // the name of that only metric
    json_t *metrics; // the names of all that were seen, as keys
    json_t *visited; // real paths, as keys
} Reading;

// An operand is PATH or LABEL=PATH. The path is a run, a CSV file, or a folder with runs or else CSV files
// below it. Some curves may stay empty.
bool reading_add(Reading *reading, const char *operand, Error *error);
// Says which sources lack the metric, and drops their curves. Refuses if none has it.
bool reading_finish(Reading *reading, Error *error);
void reading_clear(Reading *reading);

const char *reading_metric(const Reading *reading);
// "step" in place of "frames" if only CSV files of other things than returns were read.
const char *reading_x_name(const Reading *reading);
bool reading_has_read(const Reading *reading, const char *path);

// For reading.c.
bool read_run(Reading *reading, const char *folder, const char *label, Error *error);
// `label` is the user's, or nullptr. `fallback` names what the file has no column for.
typedef struct {
    const char *label, *task;
} CurveNames;
bool read_csv(Reading *reading, const char *path, const char *label, CurveNames fallback, Error *error);

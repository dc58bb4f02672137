// Sorts curves into groups that differ only in seed. A task has a panel, and a label has a colour.
#pragma once

#include "common/error.h"
#include "report/curves.h"

enum { MAX_TASKS = 256, MAX_LABELS = 256 };

typedef struct {
    int task, label;
    const Curve **curves; // in order of seed
    int count;
} Group;

typedef struct {
    char *tasks[MAX_TASKS]; // in the order first met
    char *labels[MAX_LABELS];
    int task_count, label_count;
    Group *items; // by task, then label
    int count;
    const Curve **curves; // what the groups point into
} Groups;

// A curve's label is its own, then the settings that differ among the runs of a task that share that label.
// `by` lists settings, with commas, to use in place of those; or it is nullptr. `curves` must outlive
// `groups`.
bool groups_form(Groups *groups, const Curves *curves, const char *by, Error *error);
void groups_clear(Groups *groups);

// What a frame comes to: the sections `reward`, `episode.end` and `metrics`. Each of their entries is a
// metric.
#pragma once

#include "actor/tasks/robot/program.h"

typedef enum { ROLE_TERM, ROLE_FACTOR, ROLE_END, ROLE_FINAL } Role;

// In the order of the description's metrics.
typedef struct {
    Role roles[MAX_TASK_METRICS];
    Value values[MAX_TASK_METRICS];
} Outcome;

bool outcome_read(Outcome *outcome, const Node *root, Program *program, Description *description,
                  Error *error);

// `frame->end` comes in saying whether the time is up.
bool outcome_take(const Outcome *outcome, const Program *program, const Description *description,
                  Frame *frame, Error *error);

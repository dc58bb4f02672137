// The table of final scores.
#pragma once

#include "report/groups.h"

#include <stdio.h>

// {"metric", "x", "scores": [...], "iqm": [...]}, as docs/plots.md describes. A new reference.
json_t *scores_compute(const Groups *groups, const char *metric, const char *x);

// The same for people, as Markdown tables.
void scores_print(const json_t *scores, FILE *out);

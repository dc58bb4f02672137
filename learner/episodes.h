// What the training episodes have earned, for the metrics.
#pragma once

#include "common/description.h"
#include "learner/plan.h"
#include "learner/round.h"
#include "learner/storage/state.h"

typedef struct Episodes Episodes;

// It keeps `task`.
Episodes *episodes_new(const Description *task, const Plan *plan, double gamma);
void episodes_destroy(Episodes **episodes);
void episodes_keep(Episodes *episodes, State *state);
void episodes_add(Episodes *episodes, const Round *round);

// Adds the counts so far to a metrics line, and the means since the last report.
void episodes_report(Episodes *episodes, json_t *line);

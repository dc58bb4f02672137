// The metrics as a TensorBoard event file.
#pragma once

#include "common/error.h"

#include <jansson.h>

typedef struct Events Events;

// A new file, in place of the folder's earlier ones, which are emptied. `seconds` is what the run's clock
// says now.
Events *events_new(const char *folder, double seconds, Error *error);
void events_destroy(Events **events);

// Every number in a line of metrics.jsonl, at the step of its frames.
bool events_add(Events *events, json_t *line, Error *error);

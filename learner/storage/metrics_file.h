// metrics.jsonl, and the TensorBoard events that mirror it.
#pragma once

#include "common/error.h"
#include "common/memory.h"

#include <stdint.h>

#define METRICS_FILE_NAME "metrics.jsonl"

typedef struct MetricsFile MetricsFile;

// It keeps the lines up to `frames`, since the run will write the later ones again, and makes the events anew
// from them. `seconds` is what the run's clock says now.
MetricsFile *metrics_file_new(const char *folder, int64_t frames, double seconds, Error *error);
void metrics_file_destroy(MetricsFile **file);

// One JSON object, with its newline.
bool metrics_file_append(MetricsFile *file, Bytes line, Error *error);
bool metrics_file_sync(MetricsFile *file, Error *error);

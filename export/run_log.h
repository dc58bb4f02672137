// A run's stored experience, as whole episodes. The run may still be going.
#pragma once

#include "common/policy_file.h"
#include "export/episode.h"
#include "learner/storage/checkpoint.h"

typedef struct {
    const char *folder;
    PolicyContext context; // its description is the checkpoint's
    Plan plan;
    Checkpoint checkpoint;
    int64_t first_round;
} RunLog;

// It logs a warning if the start of the log has been deleted. The caller clears it, after a failure too.
bool run_log_open(RunLog *log, const char *folder, Error *error);
void run_log_clear(RunLog *log);

// In the order in which they ended, and then those that were still open.
bool run_log_read(const RunLog *log, EpisodeSink sink, Error *error);

// A sentence that says which of the run's frames it holds.
void run_log_describe(const RunLog *log, char *text, size_t size);

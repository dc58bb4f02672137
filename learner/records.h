// What a run puts on record: its lines of metrics in order, and the latest, the best and the kept policies.
#pragma once

#include "learner/broadcast.h"
#include "learner/progress.h"
#include "learner/storage/folder.h"

typedef struct Records Records;

// It keeps all the pointers, and notes the returns in `progress`.
Records *records_new(const Plan *plan, const Broadcast *broadcast, Folder *folder, Progress *progress);
void records_destroy(Records **records);

// Restoring opens the evaluations that its lines await.
void records_keep(Records *records, State *state, Evaluations *evaluations);
// The frames of the last line that was written, or -1.
int64_t records_written(const Records *records);

// Takes a version's line over. One that awaits its evaluation holds back those after it.
void records_add_line(Records *records, json_t *line, int64_t version);
void records_add_evaluation(Records *records, const EvaluationResult *result);
// Writes the lines that are ready, or with `all` every one.
void records_flush(Records *records, bool all);

// Saves the newest version, evaluated or not.
void records_save_newest(Records *records);

// A thread that does a run's writing, in order, so that neither updates nor the network wait for the disk.
// After a job has failed it does no more.
#pragma once

#include "common/error.h"
#include "common/memory.h"

#include <stdint.h>

typedef struct Scribe Scribe;

typedef bool ScribeJob(void *context, int64_t number, Bytes bytes, Error *error);

// `permit` comes before every job, and with the same arguments.
Scribe *scribe_new(void *context, ScribeJob *permit, Error *error);
// Drops the jobs that have not begun.
void scribe_destroy(Scribe **scribe);

// It takes the bytes over.
void scribe_add(Scribe *scribe, ScribeJob *job, int64_t number, Bytes bytes);

// Whether so much is waiting that no more should be made.
bool scribe_behind(Scribe *scribe);

// Whether every job so far has succeeded. With `wait`, that is all that were added.
bool scribe_check(Scribe *scribe, bool wait, Error *error);

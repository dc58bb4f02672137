// The experience log: every round, in order, in checksummed records. docs/run-folder.md gives the format.
#pragma once

#include "learner/plan.h"
#include "learner/round.h"
#include "learner/storage/series.h"

// Which log, and what its rounds must look like.
typedef struct {
    const char *run; // the run's folder
    int64_t id;      // drawn when the run first started
    const Plan *plan;
    const Description *task;
} JournalOf;

enum { JOURNAL_FORMAT = 1 };

// What comes before each record's bytes.
typedef struct {
    uint64_t size, checksum;
} RecordHead;

// Of a round's bytes. It ties them to their place in their run. A file's header counts as round -1 of run 0.
uint64_t journal_checksum(Bytes bytes, int64_t id, int64_t round);

// A round as a record. The caller frees the data.
Bytes journal_encode(int64_t id, const Round *round);

typedef struct JournalWriter JournalWriter;

// It goes on from `round`, and forgets whatever the log holds from there on.
JournalWriter *journal_writer_new(JournalOf of, int64_t round, Error *error);
void journal_writer_destroy(JournalWriter **writer);
bool journal_append(JournalWriter *writer, Bytes record, Error *error);
bool journal_sync(JournalWriter *writer, Error *error);
// Removes the files that hold nothing from this round on.
bool journal_prune(JournalWriter *writer, int64_t round, Error *error);

typedef struct JournalReader JournalReader;

// Reads from `round` on.
JournalReader *journal_reader_new(JournalOf of, int64_t round, Error *error);
void journal_reader_destroy(JournalReader **reader);
// The next round, whose segments have the task's shape and finite values; the caller's to destroy. At the
// log's end it is nullptr. Damage fails, naming the file, and so does a log that ends in the middle of a
// record.
bool journal_read(JournalReader *reader, Round **round, Error *error);

// A learner's hold on its run's folder, and all that it writes there. docs/run-folder.md describes the files.
#pragma once

#include "learner/storage/checkpoint.h"
#include "proto/ticket.h"

#define CONFIG_FILE_NAME "config.yaml"
#define BEST_POLICY_FILE_NAME "best.safetensors"

bool folder_is_run(const char *path);
// A run's config.yaml.
bool folder_settings(const char *path, Config *config, Error *error);

// A run's settings and what checkpoint_find gives, for those who only look. The caller clears the checkpoint,
// which starts zeroed.
bool folder_inspect(const char *path, Config *config, Checkpoint *checkpoint, Error *error);

typedef struct Folder Folder;

// Makes the folder if need be, and locks it. Unless the run is to be resumed, it refuses one that holds a
// run.
Folder *folder_new(const char *path, bool resume, Error *error);
// A new run that never got to its first checkpoint leaves nothing behind, so that its command can be given
// again.
void folder_destroy(Folder **folder);

const char *folder_path(const Folder *folder);
const char *folder_ticket_path(const Folder *folder);

// Writes config.yaml, the learner's keys and the ticket.
bool folder_announce(Folder *folder, const Config *config, const Keys *keys, Error *error);

// Where a run starts or goes on.
typedef struct {
    JournalOf journal; // its pointers are kept until folder_stop
    bool keep_log;
    int64_t version; // of the checkpoint
    int64_t logged;  // rounds of the log that stay
    int64_t written; // frames of the last line of metrics that stays
    double seconds;  // on the run's clock
} FolderStart;

// Undoes what was written after that point, and lets the writing begin.
bool folder_start(Folder *folder, FolderStart start, Error *error);
// Drops what has not been written.
void folder_stop(Folder *folder);

// These queue the writing, which is done in order. They take their bytes over.
void folder_write_round(Folder *folder, const Round *round);
void folder_write_line(Folder *folder, const json_t *line);
enum { POLICY_LATEST = -1, POLICY_BEST = -2 }; // any other is the frames of a policy to keep
void folder_write_policy(Folder *folder, int64_t which, Bytes policy);
// All that was queued before it is on the disk before it is. It removes what is then no longer needed.
void folder_write_checkpoint(Folder *folder, int64_t version, Bytes checkpoint);

// As scribe_behind and scribe_check. The check also fails once the folder is another learner's.
bool folder_behind(Folder *folder);
bool folder_check(Folder *folder, bool wait, Error *error);

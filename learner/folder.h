// A run's folder. docs/run-folder.md describes its files.
#pragma once

#include "common/policy_file.h"
#include "learner/scheduler.h"
#include "proto/ticket.h"

typedef struct Folder Folder;

// Makes the folder if need be, and writes config.yaml and the ticket. It refuses one that holds a run.
Folder *folder_new(const char *path, const Config *config, const Ticket *ticket, Error *error);
// A run that never saved a policy leaves nothing behind, so that its command can be given again.
void folder_destroy(Folder **folder);

const char *folder_ticket_path(const Folder *folder);

bool folder_save_policy(Folder *folder, Bytes policy, Error *error);

// Takes a line for metrics.jsonl over. Lines are written in order, so one that awaits its evaluation holds
// back those after it.
void folder_queue_line(Folder *folder, json_t *line, bool awaits_evaluation);
// Takes `fields` over, and completes the oldest line that awaits them.
void folder_complete_line(Folder *folder, json_t *fields);
// Writes the lines that are ready, or with `all` every one.
bool folder_flush(Folder *folder, bool all, Error *error);

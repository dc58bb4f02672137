// A task file as a whole: its text with the `task.KEY=VALUE` options applied, and the files that go with it.
#pragma once

#include "common/bundle.h"
#include "common/config.h"
#include "common/document.h"

typedef struct {
    Node root;
    const Node *model;
    char options[MAX_TASK_OPTIONS][sizeof((Assignment){0}).key + sizeof "task."]; // as sources of nodes
} TaskFile;

// From the task's bundle, which must outlive it.
TaskFile *task_file_open(const TaskSpec *task, Error *error);
void task_file_close(TaskFile **file);

// Reads the task file, its model and its assets from the disk.
Bundle *task_file_gather(const TaskSpec *task, Error *error);

// Gives the task the bundle that the run in `folder` was started with.
bool task_file_recall(TaskSpec *task, const char *folder, Error *error);

// Applies the file's `training` section.
bool task_file_recommend(const TaskSpec *task, Config *config, Error *error);

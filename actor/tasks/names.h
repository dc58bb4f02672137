// What a task's name says, and whose word it takes to run code.
#pragma once

#include "common/config.h"

typedef enum {
    TASK_BUILT_IN, // cheetah-run
    TASK_FILE,     // robot.yaml
    TASK_PLUGIN,   // ./env.so
    TASK_GYM,      // gym:ID, gym:MODULE:ID
    TASK_PICKLE,   // environment.pickle, which Python's fac.train writes
} TaskKind;

#define SAVED_ENVIRONMENT_NAME "environment.pickle"

TaskKind task_kind(const char *name);

// Such a task is made only from TaskSpec.code.
bool task_is_code(const char *name);
bool task_is_python(const char *name);

// Sets the task that this process's user named, and permits its code. The name becomes one that works from
// any directory. Nothing is loaded, so the code need not be on this machine.
bool task_spec_choose(TaskSpec *spec, const char *typed, Error *error);

// For a run that exists: permits the code that this process's user named, if that can be the run's task
// `spec->name`.
bool task_spec_permit(TaskSpec *spec, const char *typed, Error *error);

// Permits a plain gym:ID, which can only select among environments that are already registered.
void task_spec_permit_registered(TaskSpec *spec);

// A short form that can be part of a file's name.
enum { TASK_LABEL_SIZE = 64 };
void task_label(const char *name, char label[TASK_LABEL_SIZE]);

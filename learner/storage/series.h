// A subfolder of files that are named by a number: a run's checkpoints, its log, or its kept policies.
#pragma once

#include "common/file.h"

#include <stdint.h>

typedef struct {
    const char *folder, *suffix;
} SeriesKind;

#define CHECKPOINT_SERIES ((SeriesKind){"checkpoints", ".safetensors"})
#define JOURNAL_SERIES ((SeriesKind){"experience", ".log"})
#define POLICY_SERIES ((SeriesKind){"policies", ".safetensors"})

// A run's path leaves room for the names of its files.
enum { MAX_RUN_PATH = PATH_MAX - 128 };

typedef struct {
    char run[MAX_RUN_PATH];
    SeriesKind kind;
    int64_t *numbers; // ascending
    size_t count;
} Series;

// The files that are there now; none if the subfolder is missing. The caller frees `numbers`.
bool series_list(Series *series, const char *run, SeriesKind kind, Error *error);

const char *series_path(char path[PATH_MAX], const char *run, SeriesKind kind, int64_t number);

// Makes the subfolder, durably, unless it is there.
bool series_make(const char *run, SeriesKind kind, Error *error);

// Removes the file at that index of the list.
bool series_remove(const Series *series, size_t index, Error *error);

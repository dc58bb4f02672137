// A task file with its model and assets, as one block of bytes. It goes to actors and into the run's folder,
// and is only ever read from memory: no name in it becomes a path on a disk.
//
// Format 1: the line "fac bundle 1 HASH", where HASH is the XXH3 of all that follows, in 16 hex digits. Then
// for each file, the task file first, the line "SIZE NAME", its bytes, and a newline.
#pragma once

#include "common/error.h"
#include "common/memory.h"

#include <stdint.h>

#define BUNDLE_FILE_NAME "task.bundle" // in a run's folder

enum { BUNDLE_MAX_BYTES = 256 << 20, BUNDLE_MAX_FILES = 4096 };

typedef struct {
    char *name; // relative, with no "." or ".." in it
    Bytes content;
} BundledFile;

typedef struct Bundle {
    Bytes bytes;
    uint64_t hash;
    BundledFile *files; // their contents lie within `bytes`
    int count;
    // What the first environment made of the files, for the others to share.
    void *compiled;
    void (*free_compiled)(void *compiled);
} Bundle;

Bundle *bundle_pack(const BundledFile *files, int count, Error *error);

// Takes over `bytes`, after a failure too.
Bundle *bundle_open(Bytes bytes, Error *error);
// The one in a run's folder.
Bundle *bundle_load(const char *folder, Error *error);

// For both, its environments must be gone.
void bundle_forget_compiled(Bundle *bundle);
void bundle_destroy(Bundle **bundle);

const BundledFile *bundle_find(const Bundle *bundle, const char *name);

// Refuses a count of files, or a sum of their sizes, past the limits.
bool bundle_fits(int count, size_t size, Error *error);

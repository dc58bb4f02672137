#pragma once

#include "common/error.h"
#include "common/memory.h"

#include <jansson.h>
#include <limits.h>
#include <sys/types.h>

bool file_join(char path[PATH_MAX], const char *folder, const char *name, Error *error);

bool file_is_folder(const char *path);
// `given` itself or, if that is a folder, the file `name` in it.
bool file_or_inside(char path[PATH_MAX], const char *given, const char *name, Error *error);

// Reads a whole file or pipe of at most `limit` bytes. The caller frees `out->data`.
bool file_read(const char *path, size_t limit, Bytes *out, Error *error);

// The same, parsed with jansson's `flags`. A new reference, or nullptr.
json_t *file_read_json(const char *path, size_t limit, size_t flags, Error *error);
json_t *file_parse_json(const char *path, Bytes bytes, size_t flags, Error *error);

// Writes all of `bytes` to an open file; `path` is for the message.
bool file_write(int descriptor, const char *path, Bytes bytes, Error *error);

// Makes what was written to an open file durable.
bool file_sync(int descriptor, const char *path, Error *error);
// Makes the creation, renaming or removal of `path` durable.
bool file_sync_name(const char *path, Error *error);
// Fails with errno's reason.
bool file_cannot_write(const char *path, Error *error);

// "cannot ACTION PATH", with errno's reason. That is bad input unless the disk is full or failing.
bool file_cannot_make(const char *action, const char *path, Error *error);

// Creates or replaces a file in one step: after a crash it holds either the old content or the new.
bool file_replace(const char *path, Bytes bytes, mode_t mode, Error *error);

// As `mkdir -p`. `*created` says whether the folder itself is new.
bool file_make_folder(const char *path, bool *created, Error *error);

// As `rm -rf`, as far as it can.
void file_remove_tree(const char *path);

// Whether a name ends so, in either case.
bool file_has_ending(const char *path, const char *ending);

// Refuses a path that file_replace could not or should not write.
bool file_check_output(const char *path, Error *error);
// The same, but it makes the file's folder.
bool file_prepare_output(const char *path, Error *error);

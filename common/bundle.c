#include "common/bundle.h"

#include "common/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define MAGIC "fac bundle "
#define HEADER MAGIC "1 %016" PRIx64 "\n"
#define ENTRY "%zu %s\n"
enum { HEADER_SIZE = sizeof MAGIC - 1 + 2 + 16 + 1 };

// Returns the hash that is in it.
static uint64_t make_header(Bytes bytes, char header[HEADER_SIZE + 1]) {
    const uint64_t hash = XXH3_64bits((char *)bytes.data + HEADER_SIZE, bytes.size - HEADER_SIZE);
    snprintf(header, HEADER_SIZE + 1, HEADER, hash);
    return hash;
}

static bool damaged(Error *error) {
    return refuse(error, "the bundle of the task's files is damaged");
}

static bool check_header(Bundle *bundle, Error *error) {
    const Bytes bytes = bundle->bytes;
    char header[HEADER_SIZE + 1];
    if (bytes.size < HEADER_SIZE || memcmp(bytes.data, MAGIC, strlen(MAGIC)) != 0) return damaged(error);
    bundle->hash = make_header(bytes, header);
    if (memcmp(bytes.data, header, strlen(MAGIC) + 2) != 0)
        return refuse(error,
                      "the bundle of the task's files has a later format than 1, which this fac reads");
    return memcmp(bytes.data, header, HEADER_SIZE) == 0 || damaged(error);
}

static bool stays_inside(const char *name) {
    for (size_t length = 0;; name += length + 1) {
        length = strcspn(name, "/");
        if (length <= 2 && strspn(name, ".") == length) return false;
        if (!name[length]) return true;
    }
}

// Returns where the next entry starts, or nullptr.
static char *read_entry(char *at, const char *end, BundledFile *file) {
    char *newline = memchr(at, '\n', (size_t)(end - at));
    if (!newline || newline - at > PATH_MAX || *at < '0' || *at > '9') return nullptr;
    char *space = nullptr;
    const size_t size = strtoull(at, &space, 10);
    if (*space != ' ' || size >= (size_t)(end - newline - 1)) return nullptr;
    file->name = memory_new((size_t)(newline - space), 1);
    memcpy(file->name, space + 1, (size_t)(newline - space - 1));
    file->content = (Bytes){newline + 1, size};
    return newline + 1 + size + 1;
}

static bool index_files(Bundle *bundle, Error *error) {
    if (!bundle_fits(0, bundle->bytes.size, error) || !check_header(bundle, error)) return false;
    const char *end = (char *)bundle->bytes.data + bundle->bytes.size;
    size_t room = 0;
    for (char *at = (char *)bundle->bytes.data + HEADER_SIZE; at < end;) {
        if (!bundle_fits(bundle->count + 1, 0, error)) return false;
        bundle->files = memory_reserve(bundle->files, &room, (size_t)bundle->count + 1, sizeof(BundledFile));
        at = read_entry(at, end, &bundle->files[bundle->count]);
        if (!at) return damaged(error);
        const char *name = bundle->files[bundle->count++].name;
        if (!stays_inside(name)) return refuse(error, "the task's file '%s' lies outside its bundle", name);
    }
    return bundle->count > 0 || damaged(error);
}

Bundle *bundle_open(Bytes bytes, Error *error) {
    Bundle *bundle = memory_new(1, sizeof *bundle);
    bundle->bytes = bytes;
    if (!index_files(bundle, error)) bundle_destroy(&bundle);
    return bundle;
}

Bundle *bundle_pack(const BundledFile *files, int count, Error *error) {
    size_t size = HEADER_SIZE;
    for (int i = 0; i < count; i++) {
        if (strchr(files[i].name, '\n')) {
            error_set(error, STATUS_BAD_INPUT, "the name of the file '%s' has a line break", files[i].name);
            return nullptr;
        }
        size += (size_t)snprintf(nullptr, 0, ENTRY, files[i].content.size, files[i].name);
        size += files[i].content.size + 1;
    }
    const Bytes bytes = {memory_new(size, 1), size};
    char *at = (char *)bytes.data + HEADER_SIZE;
    for (int i = 0; i < count; i++) {
        at += sprintf(at, ENTRY, files[i].content.size, files[i].name);
        at = mempcpy(at, files[i].content.data, files[i].content.size);
        *at++ = '\n';
    }
    char header[HEADER_SIZE + 1];
    make_header(bytes, header);
    memcpy(bytes.data, header, HEADER_SIZE);
    return bundle_open(bytes, error);
}

Bundle *bundle_load(const char *folder, Error *error) {
    char path[PATH_MAX];
    Bytes bytes;
    if (!file_join(path, folder, BUNDLE_FILE_NAME, error) ||
        !file_read(path, BUNDLE_MAX_BYTES, &bytes, error))
        return nullptr;
    Bundle *bundle = bundle_open(bytes, error);
    if (!bundle) error_prefix(error, "%s", path);
    return bundle;
}

void bundle_forget_compiled(Bundle *bundle) {
    if (bundle->compiled) bundle->free_compiled(bundle->compiled);
    bundle->compiled = nullptr;
}

void bundle_destroy(Bundle **bundle) {
    Bundle *self = *bundle;
    if (!self) return;
    bundle_forget_compiled(self);
    for (int i = 0; i < self->count; i++) free(self->files[i].name);
    free(self->files);
    free(self->bytes.data);
    free(self);
    *bundle = nullptr;
}

const BundledFile *bundle_find(const Bundle *bundle, const char *name) {
    for (int i = 0; i < bundle->count; i++)
        if (strcmp(bundle->files[i].name, name) == 0) return &bundle->files[i];
    return nullptr;
}

bool bundle_fits(int count, size_t size, Error *error) {
    return (count <= BUNDLE_MAX_FILES && size <= BUNDLE_MAX_BYTES) ||
           refuse(error, "a task file, its model and its assets may be %d files and %d MiB in all",
                  BUNDLE_MAX_FILES, BUNDLE_MAX_BYTES >> 20);
}

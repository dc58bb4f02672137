#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool concatenate(char path[PATH_MAX], const char *a, const char *b, const char *c, Error *error) {
    return snprintf(path, PATH_MAX, "%s%s%s", a, b, c) < PATH_MAX || refuse(error, "path too long: %s", a);
}

bool file_join(char path[PATH_MAX], const char *folder, const char *name, Error *error) {
    return concatenate(path, folder, "/", name, error);
}

bool file_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_or_inside(char path[PATH_MAX], const char *given, const char *name, Error *error) {
    return file_is_folder(given) ? file_join(path, given, name, error)
                                 : concatenate(path, given, "", "", error);
}

bool file_read(const char *path, size_t limit, Bytes *out, Error *error) {
    enum { CHUNK = 1 << 16 };
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return refuse(error, "cannot read %s: %s", path, strerror(errno));
    Bytes bytes = {0};
    size_t capacity = 0;
    ssize_t got = 0;
    do {
        bytes.size += (size_t)got;
        bytes.data = memory_reserve(bytes.data, &capacity, bytes.size + CHUNK, 1);
        got = read(descriptor, (char *)bytes.data + bytes.size, CHUNK);
    } while (got > 0 && bytes.size + (size_t)got <= limit);
    if (got < 0) error_set(error, STATUS_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (got > 0) error_set(error, STATUS_BAD_INPUT, "%s is larger than the limit of %zu bytes", path, limit);
    close(descriptor);
    if (got == 0)
        *out = bytes;
    else
        free(bytes.data);
    return got == 0;
}

json_t *file_parse_json(const char *path, Bytes bytes, size_t flags, Error *error) {
    const size_t mark = bytes.size >= 3 && memcmp(bytes.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t problem;
    json_t *json = json_loadb((const char *)bytes.data + mark, bytes.size - mark, flags, &problem);
    if (!json)
        error_set(error, STATUS_BAD_INPUT, "%s:%d: not valid JSON: %s", path, problem.line, problem.text);
    return json;
}

json_t *file_read_json(const char *path, size_t limit, size_t flags, Error *error) {
    Bytes bytes;
    if (!file_read(path, limit, &bytes, error)) return nullptr;
    json_t *json = file_parse_json(path, bytes, flags, error);
    free(bytes.data);
    return json;
}

bool file_cannot_write(const char *path, Error *error) {
    return fail(error, "cannot write %s: %s", path, strerror(errno));
}

bool file_cannot_make(const char *action, const char *path, Error *error) {
    const bool disk = errno == ENOSPC || errno == EDQUOT || errno == EIO || errno == ESTALE;
    error_set(error, disk ? STATUS_FAILED : STATUS_BAD_INPUT, "cannot %s %s: %s", action, path,
              strerror(errno));
    return false;
}

bool file_write(int descriptor, const char *path, Bytes bytes, Error *error) {
    for (size_t done = 0; done < bytes.size;) {
        const ssize_t wrote = write(descriptor, (const char *)bytes.data + done, bytes.size - done);
        if (wrote < 0 && errno != EINTR) return file_cannot_write(path, error);
        if (wrote > 0) done += (size_t)wrote;
    }
    return true;
}

bool file_sync(int descriptor, const char *path, Error *error) {
    return fsync(descriptor) == 0 || file_cannot_write(path, error);
}

// Some network file systems cannot sync a folder, and have no need to.
bool file_sync_name(const char *path, Error *error) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const char *folder = dirname(copy);
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return file_cannot_write(folder, error);
    const bool ok = fsync(descriptor) == 0 || errno == EINVAL || file_cannot_write(folder, error);
    close(descriptor);
    return ok;
}

bool file_replace(const char *path, Bytes bytes, mode_t mode, Error *error) {
    char draft[PATH_MAX];
    if (!concatenate(draft, path, ".", "partial", error)) return false;
    unlink(draft); // one left by a crash may have another mode
    const int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0) return file_cannot_write(path, error);
    bool ok = file_write(descriptor, path, bytes, error) && file_sync(descriptor, path, error);
    close(descriptor);
    ok = ok && (rename(draft, path) == 0 || file_cannot_write(path, error));
    if (!ok) unlink(draft);
    return ok && file_sync_name(path, error);
}

bool file_make_folder(const char *path, bool *created, Error *error) {
    char prefix[PATH_MAX];
    if (!file_join(prefix, path, "", error)) return false;
    *created = access(path, F_OK) != 0;
    for (char *end = strchr(prefix + 1, '/'); end; end = strchr(end + 1, '/')) {
        *end = '\0';
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return file_cannot_make("make the folder", path, error);
        *end = '/';
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void file_remove_tree(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

bool file_has_ending(const char *path, const char *ending) {
    return strlen(path) >= strlen(ending) && strcasecmp(path + strlen(path) - strlen(ending), ending) == 0;
}

static bool check_output(const char *path, bool make_folder, Error *error) {
    char copy[PATH_MAX];
    struct stat status;
    if (file_has_ending(path, "/") || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return refuse(error, "cannot write %s: it is not a plain file", path);
    if (!concatenate(copy, path, "", "", error)) return false;
    const char *folder = dirname(copy);
    return (!make_folder || file_make_folder(folder, &(bool){0}, error)) &&
           ((file_is_folder(folder) && access(folder, W_OK) == 0) ||
            refuse(error, "cannot write %s: %s is not a folder that you may write in", path, folder));
}

bool file_check_output(const char *path, Error *error) {
    return check_output(path, false, error);
}

bool file_prepare_output(const char *path, Error *error) {
    return check_output(path, true, error);
}

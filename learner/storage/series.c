#include "learner/storage/series.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DIGITS = 13 }; // enough for any count of frames, so that names sort as their numbers do

const char *series_path(char path[PATH_MAX], const char *run, SeriesKind kind, int64_t number) {
    snprintf(path, PATH_MAX, "%s/%s/%0*" PRId64 "%s", run, kind.folder, DIGITS, number, kind.suffix);
    return path;
}

bool series_list(Series *series, const char *run, SeriesKind kind, Error *error) {
    char folder[PATH_MAX];
    *series = (Series){.kind = kind};
    if (snprintf(series->run, sizeof series->run, "%s", run) >= MAX_RUN_PATH)
        return refuse(error, "path too long: %s", run);
    if (!file_join(folder, run, kind.folder, error)) return false;
    struct dirent **entries = nullptr;
    const int count = scandir(folder, &entries, nullptr, alphasort);
    if (count < 0) return errno == ENOENT || refuse(error, "cannot read %s: %s", folder, strerror(errno));
    series->numbers = memory_new((size_t)count, sizeof(int64_t));
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strspn(name, "0123456789") == DIGITS && strcmp(name + DIGITS, kind.suffix) == 0)
            series->numbers[series->count++] = strtoll(name, nullptr, 10);
        free(entries[i]);
    }
    free((void *)entries);
    return true;
}

bool series_make(const char *run, SeriesKind kind, Error *error) {
    char folder[PATH_MAX];
    return file_join(folder, run, kind.folder, error) &&
           (mkdir(folder, 0777) == 0 || errno == EEXIST || file_cannot_write(folder, error)) &&
           file_sync_name(folder, error);
}

bool series_remove(const Series *series, size_t index, Error *error) {
    char path[PATH_MAX];
    return unlink(series_path(path, series->run, series->kind, series->numbers[index])) == 0 ||
           fail(error, "cannot remove %s: %s", path, strerror(errno));
}

#include "learner/storage/metrics_file.h"

#include "common/file.h"
#include "common/log.h"
#include "learner/storage/events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

struct MetricsFile {
    char path[PATH_MAX];
    FILE *file; // read through, and then written only through its descriptor
    Events *events;
};

static bool trim(MetricsFile *m, int64_t frames, Error *error) {
    char *text = nullptr;
    size_t room = 0;
    off_t read = 0;
    off_t kept = 0;
    int64_t last = -1;
    bool ok = true;
    for (ssize_t size; ok && (size = getline(&text, &room, m->file)) > 0 && text[size - 1] == '\n';) {
        read += size;
        json_t *line = json_loadb(text, (size_t)size, 0, nullptr);
        const json_t *at = json_object_get(line, "frames");
        if (json_is_integer(at) && json_integer_value(at) <= frames) {
            kept = read;
            last = json_integer_value(at);
            ok = events_add(m->events, line, error);
        }
        json_decref(line);
    }
    free(text);
    if (ok && last < frames)
        log_line("%s has lost its last lines, up to frame %" PRId64 "; they cannot be made again", m->path,
                 frames);
    return ok &&
           ((!ferror(m->file) && ftruncate(fileno(m->file), kept) == 0) || file_cannot_write(m->path, error));
}

MetricsFile *metrics_file_new(const char *folder, int64_t frames, double seconds, Error *error) {
    MetricsFile *m = memory_new(1, sizeof *m);
    if (file_join(m->path, folder, METRICS_FILE_NAME, error)) {
        m->file = fopen(m->path, "a+e");
        if (!m->file) file_cannot_write(m->path, error);
    }
    if (m->file) m->events = events_new(folder, seconds, error);
    if (!m->file || !m->events || !trim(m, frames, error)) metrics_file_destroy(&m);
    return m;
}

void metrics_file_destroy(MetricsFile **file) {
    MetricsFile *self = *file;
    if (!self) return;
    if (self->file) fclose(self->file);
    events_destroy(&self->events);
    free(self);
    *file = nullptr;
}

// One write a line, so that a reader never sees half of one.
bool metrics_file_append(MetricsFile *file, Bytes line, Error *error) {
    json_t *json = json_loadb(line.data, line.size, 0, nullptr);
    const bool ok =
        file_write(fileno(file->file), file->path, line, error) && events_add(file->events, json, error);
    json_decref(json);
    return ok;
}

bool metrics_file_sync(MetricsFile *file, Error *error) {
    return file_sync(fileno(file->file), file->path, error) && file_sync_name(file->path, error);
}

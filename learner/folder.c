#include "learner/folder.h"

#include "common/config_file.h"
#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { METRICS, CONFIG, POLICY, TICKET, FILE_COUNT };
static const char *const file_names[FILE_COUNT] = {"metrics.jsonl", "config.yaml", POLICY_FILE_NAME,
                                                   "ticket"};

typedef struct {
    json_t *json;
    bool awaits_evaluation;
} Line;

struct Folder {
    char path[PATH_MAX];
    char files[FILE_COUNT][PATH_MAX];
    bool created, has_policy;
    int metrics; // open once the folder is this run's
    Line *lines;
    size_t line_count, line_room;
};

static bool taken(const Folder *folder, int file, Error *error) {
    return refuse(error, "%s already holds a run (it has %s); choose another --out, or remove it",
                  folder->path, file_names[file]);
}

// Of two learners that start at once, only one creates the metrics file.
static bool claim(Folder *folder, const char *path, Error *error) {
    snprintf(folder->path, sizeof folder->path, "%s", path);
    for (int i = 0; i < FILE_COUNT; i++) {
        if (!file_join(folder->files[i], path, file_names[i], error)) return false;
        if (lstat(folder->files[i], &(struct stat){0}) == 0) return taken(folder, i, error);
    }
    if (!file_make_folder(path, &folder->created, error)) return false;
    folder->metrics = open(folder->files[METRICS], O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    if (folder->metrics >= 0) return true;
    return errno == EEXIST ? taken(folder, METRICS, error)
                           : refuse(error, "cannot write in %s: %s", path, strerror(errno));
}

Folder *folder_new(const char *path, const Config *config, const Ticket *ticket, Error *error) {
    Bytes settings_text;
    if (!config_file_encode(config, &settings_text, error)) return NULL;
    Folder *folder = memory_new(1, sizeof *folder);
    folder->metrics = -1;
    if (!claim(folder, path, error) || !file_replace(folder->files[CONFIG], settings_text, 0666, error) ||
        !ticket_save(ticket, folder->files[TICKET], error))
        folder_destroy(&folder);
    free(settings_text.data);
    return folder;
}

void folder_destroy(Folder **folder) {
    Folder *self = *folder;
    if (!self) return;
    if (self->metrics >= 0) {
        close(self->metrics);
        for (int i = FILE_COUNT - 1; i >= 0 && !self->has_policy; i--) unlink(self->files[i]);
        if (!self->has_policy && self->created) rmdir(self->path);
    }
    for (size_t i = 0; i < self->line_count; i++) json_decref(self->lines[i].json);
    free(self->lines);
    free(self);
    *folder = NULL;
}

const char *folder_ticket_path(const Folder *folder) {
    return folder->files[TICKET];
}

bool folder_save_policy(Folder *folder, Bytes policy, Error *error) {
    const bool ok = file_replace(folder->files[POLICY], policy, 0666, error);
    folder->has_policy |= ok;
    return ok;
}

void folder_queue_line(Folder *folder, json_t *line, bool awaits_evaluation) {
    folder->lines = memory_reserve(folder->lines, &folder->line_room, folder->line_count + 1, sizeof(Line));
    folder->lines[folder->line_count++] = (Line){line, awaits_evaluation};
}

void folder_complete_line(Folder *folder, json_t *fields) {
    Line *line = folder->lines;
    while (!line->awaits_evaluation) line++;
    json_object_update_new(line->json, fields);
    line->awaits_evaluation = false;
}

bool folder_flush(Folder *folder, bool all, Error *error) {
    bool ok = true;
    while (ok && folder->line_count > 0 && (all || !folder->lines->awaits_evaluation)) {
        // One write a line, so that a reader never sees half of one.
        char *text = json_dumps(folder->lines->json, JSON_REAL_PRECISION(12));
        const size_t length = strlen(text);
        text[length] = '\n';
        ok = file_write(folder->metrics, folder->files[METRICS], (Bytes){text, length + 1}, error);
        free(text);
        json_decref(folder->lines->json);
        memmove(folder->lines, folder->lines + 1, --folder->line_count * sizeof(Line));
    }
    return ok;
}

#include "learner/storage/folder.h"

#include "common/bundle.h"
#include "common/config_file.h"
#include "common/policy_file.h"
#include "learner/storage/demos.h"
#include "learner/storage/lock.h"
#include "learner/storage/metrics_file.h"
#include "learner/storage/scribe.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Those from SETTINGS on are there before a run has started.
enum { POLICY, BEST, METRICS, CHECKPOINTS, JOURNAL, DEMOS, SETTINGS, BUNDLE, KEYS, TICKET, LOCK, FILE_COUNT };

struct Folder {
    char path[MAX_RUN_PATH];
    char files[FILE_COUNT][PATH_MAX];
    bool created, was_empty;
    Lock *lock;

    // Only the scribe's thread uses these while it runs.
    FolderStart start;
    JournalWriter *journal;
    MetricsFile *metrics;
    Scribe *scribe;
};

bool folder_is_run(const char *path) {
    char file[PATH_MAX];
    return file_join(file, path, CONFIG_FILE_NAME, &(Error){0}) && access(file, F_OK) == 0;
}

bool folder_settings(const char *path, Config *config, Error *error) {
    char file[PATH_MAX];
    if (!folder_is_run(path))
        return refuse(error, "%s is not a run's folder: it has no " CONFIG_FILE_NAME, path);
    return file_join(file, path, CONFIG_FILE_NAME, error) && config_file_load(config, file, nullptr, error);
}

bool folder_inspect(const char *path, Config *config, Checkpoint *checkpoint, Error *error) {
    return folder_settings(path, config, error) && config_resolve(config, error) &&
           checkpoint_find(checkpoint, path, config, error);
}

static bool has(const Folder *folder, int file) {
    return lstat(folder->files[file], &(struct stat){0}) == 0;
}

// FILE_COUNT if there is none.
static int first_present(const Folder *folder, int end) {
    for (int i = 0; i < end; i++)
        if (has(folder, i)) return i;
    return FILE_COUNT;
}

// Until its first checkpoint, a learner writes no policy, no line of metrics and no round.
static bool has_results(const Folder *folder) {
    struct stat metrics = {0};
    Series log;
    stat(folder->files[METRICS], &metrics);
    const bool listed = series_list(&log, folder->path, JOURNAL_SERIES, &(Error){0});
    free(log.numbers);
    return has(folder, POLICY) || has(folder, BEST) || metrics.st_size > 0 || !listed || log.count > 0;
}

// What no checkpoint accounts for is never written over, unless a learner that had yet to start left it.
static bool check_contents(Folder *folder, bool resume, Error *error) {
    const int present = first_present(folder, LOCK);
    folder->was_empty = present == FILE_COUNT;
    if (folder->was_empty) return true;
    const char *name = strrchr(folder->files[present], '/') + 1;
    if (!resume)
        return refuse(error,
                      "%s already holds a run (it has %s); choose another --out, or go on with --resume",
                      folder->path, name);
    return checkpoint_exists(folder->path) || (has(folder, LOCK) && !has_results(folder)) ||
           refuse(error, "%s has %s but no checkpoint, so it cannot be resumed", folder->path, name);
}

static bool claim(Folder *folder, const char *path, bool resume, Error *error) {
    const char *const names[FILE_COUNT] = {POLICY_FILE_NAME,         BEST_POLICY_FILE_NAME, METRICS_FILE_NAME,
                                           CHECKPOINT_SERIES.folder, JOURNAL_SERIES.folder, DEMOS_FILE_NAME,
                                           CONFIG_FILE_NAME,         BUNDLE_FILE_NAME,      KEYS_FILE_NAME,
                                           TICKET_FILE_NAME,         LOCK_FILE_NAME};
    if (snprintf(folder->path, sizeof folder->path, "%s", path) >= MAX_RUN_PATH)
        return refuse(error, "path too long: %s", path);
    for (int i = 0; i < FILE_COUNT; i++)
        snprintf(folder->files[i], PATH_MAX, "%s/%s", folder->path, names[i]);

    // The first look leaves no lock in a folder that is not ours. The second is the one that counts.
    if (!check_contents(folder, resume, error) || !file_make_folder(path, &folder->created, error))
        return false;
    folder->lock = lock_new(path, error);
    return folder->lock && check_contents(folder, resume, error) && file_sync_name(path, error);
}

Folder *folder_new(const char *path, bool resume, Error *error) {
    Folder *folder = memory_new(1, sizeof *folder);
    if (!claim(folder, path, resume, error)) folder_destroy(&folder);
    return folder;
}

void folder_stop(Folder *folder) {
    scribe_destroy(&folder->scribe);
    journal_writer_destroy(&folder->journal);
    metrics_file_destroy(&folder->metrics);
}

void folder_destroy(Folder **folder) {
    Folder *self = *folder;
    if (!self) return;
    folder_stop(self);
    const bool undo = self->lock && self->was_empty && lock_check(self->lock, &(Error){0}) &&
                      !checkpoint_exists(self->path);
    for (int i = 0; undo && i < FILE_COUNT; i++) remove(self->files[i]);
    lock_destroy(&self->lock);
    if (undo && self->created) rmdir(self->path);
    free(self);
    *folder = nullptr;
}

const char *folder_path(const Folder *folder) {
    return folder->path;
}

const char *folder_ticket_path(const Folder *folder) {
    return folder->files[TICKET];
}

bool folder_announce(Folder *folder, const Config *config, const Keys *keys, Error *error) {
    // A run that has a checkpoint got its bundle from here.
    const Bundle *bundle = config->task.bundle;
    if (bundle && !checkpoint_exists(folder->path) &&
        !file_replace(folder->files[BUNDLE], bundle->bytes, 0666, error))
        return false;
    Bytes text;
    if (!config_file_encode(config, &text, error)) return false;
    const bool ok =
        file_replace(folder->files[SETTINGS], text, 0666, error) && keys_save(keys, folder->path, error);
    free(text.data);
    return ok;
}

// Checkpoints after the one that the run goes on from were passed over. They are kept for people to look at.
static bool set_aside(const Folder *folder, int64_t version, Error *error) {
    Series files;
    bool ok = series_list(&files, folder->path, CHECKPOINT_SERIES, error);
    for (size_t i = 0; ok && i < files.count; i++) {
        if (files.numbers[i] <= version) continue;
        char path[PATH_MAX];
        char aside[PATH_MAX];
        series_path(path, folder->path, CHECKPOINT_SERIES, files.numbers[i]);
        series_path(aside, folder->path, (SeriesKind){CHECKPOINT_SERIES.folder, ".damaged"},
                    files.numbers[i]);
        ok = (rename(path, aside) == 0 || file_cannot_write(aside, error)) && file_sync_name(aside, error);
    }
    free(files.numbers);
    return ok;
}

static bool still_ours(void *context, int64_t number, Bytes bytes, Error *error) {
    (void)number, (void)bytes;
    return lock_check(((Folder *)context)->lock, error);
}

bool folder_start(Folder *folder, FolderStart start, Error *error) {
    folder->start = start;
    if (!lock_check(folder->lock, error) || !series_make(folder->path, CHECKPOINT_SERIES, error) ||
        !set_aside(folder, start.version, error))
        return false;
    folder->journal = journal_writer_new(start.journal, start.logged, error);
    if (folder->journal)
        folder->metrics = metrics_file_new(folder->path, start.written, start.seconds, error);
    if (folder->metrics) folder->scribe = scribe_new(folder, still_ours, error);
    return folder->scribe != nullptr;
}

static bool write_round(void *context, int64_t, Bytes bytes, Error *error) {
    return journal_append(((Folder *)context)->journal, bytes, error);
}

void folder_write_round(Folder *folder, const Round *round) {
    scribe_add(folder->scribe, write_round, 0, journal_encode(folder->start.journal.id, round));
}

static bool write_line(void *context, int64_t, Bytes bytes, Error *error) {
    return metrics_file_append(((Folder *)context)->metrics, bytes, error);
}

void folder_write_line(Folder *folder, const json_t *line) {
    char *text = json_dumps(line, JSON_REAL_PRECISION(12));
    const size_t length = strlen(text);
    text[length] = '\n';
    scribe_add(folder->scribe, write_line, 0, (Bytes){text, length + 1});
}

static bool write_policy(void *context, int64_t which, Bytes bytes, Error *error) {
    const Folder *folder = context;
    char path[PATH_MAX];
    if (which < 0)
        return file_replace(folder->files[which == POLICY_BEST ? BEST : POLICY], bytes, 0666, error);
    return series_make(folder->path, POLICY_SERIES, error) &&
           file_replace(series_path(path, folder->path, POLICY_SERIES, which), bytes, 0666, error);
}

void folder_write_policy(Folder *folder, int64_t which, Bytes policy) {
    scribe_add(folder->scribe, write_policy, which, policy);
}

// Two checkpoints stay, and the log that the older one needs.
static bool prune(const Folder *folder, Error *error) {
    Series files;
    bool ok = series_list(&files, folder->path, CHECKPOINT_SERIES, error);
    for (size_t i = 0; ok && i + 2 < files.count; i++) ok = series_remove(&files, i, error);
    if (ok && files.count >= 2 && !folder->start.keep_log)
        ok = journal_prune(folder->journal,
                           plan_replay_start(folder->start.journal.plan, files.numbers[files.count - 2]),
                           error);
    free(files.numbers);
    return ok;
}

static bool write_checkpoint(void *context, int64_t version, Bytes bytes, Error *error) {
    const Folder *folder = context;
    char path[PATH_MAX];
    return journal_sync(folder->journal, error) && metrics_file_sync(folder->metrics, error) &&
           file_replace(series_path(path, folder->path, CHECKPOINT_SERIES, version), bytes, 0666, error) &&
           prune(folder, error);
}

void folder_write_checkpoint(Folder *folder, int64_t version, Bytes checkpoint) {
    scribe_add(folder->scribe, write_checkpoint, version, checkpoint);
}

bool folder_behind(Folder *folder) {
    return scribe_behind(folder->scribe);
}

bool folder_check(Folder *folder, bool wait, Error *error) {
    return scribe_check(folder->scribe, wait, error) && lock_check(folder->lock, error);
}

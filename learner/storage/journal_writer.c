#include "common/numbers.h"
#include "learner/storage/journal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

// Files are small beside replay, so that removing whole ones keeps the log near replay's size.
enum { FILES_IN_REPLAY = 4, FEWEST_ROUNDS = 32, MOST_BYTES = 256 << 20 };

struct JournalWriter {
    JournalOf of;
    int64_t round; // the next
    int descriptor;
    char path[PATH_MAX];
    int64_t file_rounds;
    size_t file_bytes;
};

uint64_t journal_checksum(Bytes bytes, int64_t id, int64_t round) {
    return XXH3_64bits_withSeed(bytes.data, bytes.size, (uint64_t)id + (uint64_t)round);
}

static Bytes record_new(size_t size) {
    return (Bytes){memory_new(sizeof(RecordHead) + size, 1), sizeof(RecordHead) + size};
}

static Bytes body_of(Bytes record) {
    return (Bytes){(RecordHead *)record.data + 1, record.size - sizeof(RecordHead)};
}

static Bytes seal(Bytes record, int64_t id, int64_t round) {
    *(RecordHead *)record.data =
        (RecordHead){body_of(record).size, journal_checksum(body_of(record), id, round)};
    return record;
}

Bytes journal_encode(int64_t id, const Round *round) {
    Fac__Segments segments = FAC__SEGMENTS__INIT;
    segments.segments = (Fac__Segment **)round->segments;
    segments.n_segments = (size_t)round->streams;
    const Fac__Message *message = MESSAGE(SEGMENTS, segments, &segments);
    const Bytes record = record_new(fac__message__get_packed_size(message));
    fac__message__pack(message, body_of(record).data);
    return seal(record, id, round->segments[0]->round);
}

static bool forget_from(const char *run, int64_t round, Error *error) {
    Series files;
    char path[PATH_MAX];
    bool ok = series_list(&files, run, JOURNAL_SERIES, error);
    for (; ok && files.count > 0 && files.numbers[files.count - 1] >= round; files.count--)
        ok = series_remove(&files, files.count - 1, error);

    // A killed learner's last file may not be on the disk yet, and the next checkpoint counts on it.
    if (ok && files.count > 0) {
        const int descriptor = open(series_path(path, run, JOURNAL_SERIES, files.numbers[files.count - 1]),
                                    O_WRONLY | O_CLOEXEC);
        ok = descriptor >= 0 ? file_sync(descriptor, path, error) : file_cannot_write(path, error);
        if (descriptor >= 0) close(descriptor);
    }
    free(files.numbers);
    return ok && file_sync_name(series_path(path, run, JOURNAL_SERIES, round), error);
}

JournalWriter *journal_writer_new(JournalOf of, int64_t round, Error *error) {
    if (!series_make(of.run, JOURNAL_SERIES, error) || !forget_from(of.run, round, error)) return nullptr;
    return memory_copy(&(JournalWriter){.of = of, .round = round, .descriptor = -1}, sizeof(JournalWriter));
}

void journal_writer_destroy(JournalWriter **writer) {
    if (*writer && (*writer)->descriptor >= 0) close((*writer)->descriptor);
    free(*writer);
    *writer = nullptr;
}

bool journal_sync(JournalWriter *w, Error *error) {
    return w->descriptor < 0 || (file_sync(w->descriptor, w->path, error) && file_sync_name(w->path, error));
}

static bool start_file(JournalWriter *w, Error *error) {
    if (!journal_sync(w, error)) return false;
    if (w->descriptor >= 0) close(w->descriptor);
    w->file_rounds = 0;
    w->file_bytes = 0;
    w->descriptor = open(series_path(w->path, w->of.run, JOURNAL_SERIES, w->round),
                         O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (w->descriptor < 0) return file_cannot_write(w->path, error);

    json_t *header = json_pack("{si sI so}", "format", JOURNAL_FORMAT, "run", (json_int_t)w->of.id,
                               "description", description_to_json(w->of.task));
    const Bytes record = record_new(json_dumpb(header, nullptr, 0, JSON_COMPACT));
    json_dumpb(header, body_of(record).data, body_of(record).size, JSON_COMPACT);
    const bool ok = file_write(w->descriptor, w->path, seal(record, 0, -1), error);
    free(record.data);
    json_decref(header);
    return ok;
}

bool journal_append(JournalWriter *w, Bytes record, Error *error) {
    const bool full = w->file_rounds >= max_of(w->of.plan->replay_rounds / FILES_IN_REPLAY, FEWEST_ROUNDS) ||
                      w->file_bytes >= MOST_BYTES;
    if ((w->descriptor < 0 || full) && !start_file(w, error)) return false;
    w->round++;
    w->file_rounds++;
    w->file_bytes += record.size;
    return file_write(w->descriptor, w->path, record, error);
}

bool journal_prune(JournalWriter *w, int64_t round, Error *error) {
    Series files;
    bool ok = series_list(&files, w->of.run, JOURNAL_SERIES, error);
    for (size_t i = 0; ok && i + 1 < files.count && files.numbers[i + 1] <= round; i++)
        ok = series_remove(&files, i, error);
    free(files.numbers);
    return ok;
}

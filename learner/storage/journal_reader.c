#include "learner/storage/journal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// A file's name is its first round, and overrules whatever the file before it holds from that round on.
struct JournalReader {
    JournalOf of;
    Series files;
    size_t next_file;
    FILE *file;
    char path[PATH_MAX];
    uint64_t left;        // bytes of the file
    int64_t round, first; // the next in the file, and the first that was asked for
    Bytes body;
    size_t room;
};

JournalReader *journal_reader_new(JournalOf of, int64_t round, Error *error) {
    JournalReader *r = memory_new(1, sizeof *r);
    r->of = of;
    r->round = r->first = round;
    if (!series_list(&r->files, of.run, JOURNAL_SERIES, error)) {
        journal_reader_destroy(&r);
        return nullptr;
    }
    for (size_t i = 0; i < r->files.count && r->files.numbers[i] <= round; i++) {
        r->next_file = i;
        r->round = r->files.numbers[i];
    }
    return r;
}

void journal_reader_destroy(JournalReader **reader) {
    JournalReader *self = *reader;
    if (!self) return;
    if (self->file) fclose(self->file);
    free(self->files.numbers);
    free(self->body.data);
    free(self);
    *reader = nullptr;
}

static bool read_bytes(JournalReader *r, void *into, uint64_t size, Error *error) {
    if (size > r->left) return fail(error, "it is cut short");
    r->left -= size;
    return fread(into, 1, size, r->file) == size || fail(error, "it cannot be read: %s", strerror(errno));
}

static bool read_record(JournalReader *r, int64_t id, int64_t round, Error *error) {
    RecordHead head = {0};
    if (!read_bytes(r, &head, sizeof head, error)) return false;
    if (head.size > r->left || head.size > MAX_ACTOR_MESSAGE) return fail(error, "it is cut short");
    r->body = (Bytes){memory_reserve(r->body.data, &r->room, head.size + 1, 1), head.size};
    return read_bytes(r, r->body.data, head.size, error) &&
           (journal_checksum(r->body, id, round) == head.checksum ||
            fail(error, "its checksum does not match"));
}

static bool open_next_file(JournalReader *r, Error *error) {
    struct stat status;
    if (r->file) fclose(r->file);
    r->file = fopen(series_path(r->path, r->of.run, JOURNAL_SERIES, r->files.numbers[r->next_file++]), "rbe");
    if (!r->file || fstat(fileno(r->file), &status) != 0)
        return fail(error, "it cannot be read: %s", strerror(errno));
    r->left = (uint64_t)status.st_size;
    if (!read_record(r, 0, -1, error)) return false;

    json_t *header = json_loadb(r->body.data, r->body.size, 0, nullptr);
    const json_int_t format = json_integer_value(json_object_get(header, "format"));
    const json_int_t id = json_integer_value(json_object_get(header, "run"));
    json_decref(header);
    if (format != JOURNAL_FORMAT)
        return refuse(error, "it has format %lld, and this fac reads format %d", format, JOURNAL_FORMAT);
    return id == r->of.id || fail(error, "it is from another run");
}

static Round *decode(const JournalReader *r, Error *error) {
    const int streams = r->of.plan->streams;
    Round *round = round_new(streams);
    const Fac__Message *message = round->messages[round->message_count++] = message_decode(r->body);
    bool ok = (message && message->body_case == FAC__MESSAGE__BODY_SEGMENTS &&
               message->segments->n_segments == (size_t)streams) ||
              fail(error, "it is malformed");
    for (int s = 0; ok && s < streams; s++) {
        const Fac__Segment *segment = round->segments[s] = message->segments->segments[s];
        ok = ((segment->stream == s && segment->round == r->round) ||
              fail(error, "a segment is out of place")) &&
             segment_check(segment, r->of.task, r->of.plan->segment_steps, error);
    }
    if (!ok) round_destroy(&round);
    return round;
}

bool journal_read(JournalReader *r, Round **round, Error *error) {
    for (*round = nullptr; !*round; r->round++) {
        const bool more_files = r->next_file < r->files.count;
        bool ok = !more_files || r->files.numbers[r->next_file] > r->round || open_next_file(r, error);
        if (ok && r->left == 0)
            return r->next_file == r->files.count ||
                   fail(error, "%s/%s lacks round %" PRId64, r->of.run, JOURNAL_SERIES.folder, r->round);
        ok = ok && read_record(r, r->of.id, r->round, error);
        if (ok && r->round >= r->first) ok = (*round = decode(r, error)) != nullptr;
        if (!ok) {
            error_prefix(error, "%s, at round %" PRId64, r->path, r->round);
            return false;
        }
    }
    return true;
}

#include "learner/storage/events.h"

#include "common/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <isa-l/crc.h>
#include <stdlib.h>
#include <string.h>
#include <tensorboard.pb-c.h>
#include <time.h>
#include <unistd.h>

struct Events {
    char path[PATH_MAX];
    int descriptor;
    double origin; // the time of day at which the run's clock would have said 0
};

static uint32_t masked_crc(void *bytes, size_t size) {
    const uint32_t crc = ~crc32_iscsi(bytes, (int)size, UINT32_MAX);
    return ((crc >> 15) | (crc << 17)) + 0xa282ead8U;
}

// The length and the payload, each followed by its checksum.
static bool write_event(const Events *events, const Board__Event *event, Error *error) {
    uint64_t length = board__event__get_packed_size(event);
    const size_t size = sizeof length + length + 2 * sizeof(uint32_t);
    uint8_t *record = memory_new(size, 1);
    uint8_t *payload = mempcpy(mempcpy(record, &length, sizeof length),
                               &(uint32_t){masked_crc(&length, sizeof length)}, sizeof(uint32_t));
    board__event__pack(event, payload);
    memcpy(payload + length, &(uint32_t){masked_crc(payload, length)}, sizeof(uint32_t));
    const bool ok = file_write(events->descriptor, events->path, (Bytes){record, size}, error);
    free(record);
    return ok;
}

// They are not removed, since a TensorBoard that is reading one would then never move on to the next.
static bool empty_earlier(const char *folder, Error *error) {
    DIR *listing = opendir(folder);
    if (!listing) return file_cannot_write(folder, error);
    bool ok = true;
    char path[PATH_MAX];
    for (const struct dirent *entry = readdir(listing); ok && entry; entry = readdir(listing))
        if (fnmatch("events.out.tfevents.*.fac", entry->d_name, 0) == 0)
            ok = file_join(path, folder, entry->d_name, error) &&
                 (truncate(path, 0) == 0 || file_cannot_write(path, error));
    closedir(listing);
    return ok;
}

static bool start(Events *events, const char *folder, double now, Error *error) {
    char name[64];
    snprintf(name, sizeof name, "events.out.tfevents.%.6f.fac", now);
    if (!file_join(events->path, folder, name, error) || !empty_earlier(folder, error)) return false;
    events->descriptor = open(events->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (events->descriptor < 0) return file_cannot_write(events->path, error);

    Board__Event event = BOARD__EVENT__INIT;
    event.wall_time = events->origin;
    event.what_case = BOARD__EVENT__WHAT_FILE_VERSION;
    event.file_version = "brain.Event:2";
    if (!write_event(events, &event, error)) return false;
    Board__Session session = BOARD__SESSION__INIT;
    session.status = BOARD__SESSION__STATUS__START;
    event.what_case = BOARD__EVENT__WHAT_SESSION;
    event.session = &session;
    return write_event(events, &event, error);
}

Events *events_new(const char *folder, double seconds, Error *error) {
    struct timespec clock;
    timespec_get(&clock, TIME_UTC);
    const double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    Events *events = memory_copy(&(Events){.descriptor = -1, .origin = now - seconds}, sizeof *events);
    if (!start(events, folder, now, error)) events_destroy(&events);
    return events;
}

void events_destroy(Events **events) {
    if (*events && (*events)->descriptor >= 0) close((*events)->descriptor);
    free(*events);
    *events = nullptr;
}

bool events_add(Events *events, json_t *line, Error *error) {
    Board__Scalar *scalars = memory_new(json_object_size(line), sizeof *scalars);
    Board__Summary summary = BOARD__SUMMARY__INIT;
    summary.scalars = (Board__Scalar **)memory_new(json_object_size(line), sizeof(Board__Scalar *));
    const char *key = nullptr;
    json_t *value = nullptr;
    json_object_foreach(line, key, value) {
        if (!json_is_number(value) || strcmp(key, "frames") == 0) continue;
        Board__Scalar *scalar = &scalars[summary.n_scalars];
        board__scalar__init(scalar);
        scalar->tag = (char *)key;
        scalar->kind_case = BOARD__SCALAR__KIND_VALUE;
        scalar->value = (float)json_number_value(value);
        summary.scalars[summary.n_scalars++] = scalar;
    }
    Board__Event event = BOARD__EVENT__INIT;
    event.wall_time = events->origin + json_number_value(json_object_get(line, "seconds"));
    event.step = json_integer_value(json_object_get(line, "frames"));
    event.what_case = BOARD__EVENT__WHAT_SUMMARY;
    event.summary = &summary;
    const bool ok = write_event(events, &event, error);
    free((void *)summary.scalars);
    free(scalars);
    return ok;
}

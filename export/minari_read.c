#include "common/file.h"
#include "common/numbers.h"
#include "common/system.h"
#include "export/hdf5/hdf5.h"
#include "export/minari.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ARRAY_VALUES = 1 << 28, ARRAY_NAME_SIZE = 2 * NAME_SIZE };

// An array of each episode, and the columns of the observation that it fills.
typedef struct {
    char name[ARRAY_NAME_SIZE];
    int first, size;
} Part;

typedef struct {
    const Hdf5 *hdf5;
    const Description *task;
    Hdf5Id group; // the episode's
    Part *parts;
    int part_count;
    char found[SHAPE_TEXT_SIZE]; // the dataset's observations, for messages
    double *values;
    size_t capacity;
    Episode episode;
} Reader;

// "arm/angle", as HDF5 nests it, is the field "arm.angle" too.
static bool names_field(const char *name, const char *field) {
    for (; *name && *field; name++, field++)
        if (*name != *field && !(*name == '/' && ispunct((unsigned char)*field))) return false;
    return *name == *field;
}

// A dictionary's keys are matched by name, since Gymnasium sorts them.
static void match_key(void *context, const char *name, Hdf5Shape shape) {
    Reader *r = context;
    const size_t used = strlen(r->found);
    snprintf(r->found + used, sizeof r->found - used, "%s%s %" PRId64, used ? ", " : "", name, shape.columns);
    for (int i = 0, first = 0; i < r->task->field_count; first += r->task->fields[i++].size) {
        if (!names_field(name, r->task->fields[i].name) || shape.columns != r->task->fields[i].size) continue;
        r->parts[i] = (Part){.first = first, .size = r->task->fields[i].size};
        snprintf(r->parts[i].name, ARRAY_NAME_SIZE, "observations/%s", name);
    }
}

// Finds where the first episode keeps the observation.
static bool plan_parts(Reader *r, Error *error) {
    const Description *task = r->task;
    Hdf5Shape whole = {0};
    Hdf5Shape hidden = {0};
    Hdf5Shape actions = {0};
    if (r->hdf5->shape(r->group, "observations", &whole)) {
        snprintf(r->found, sizeof r->found, "%" PRId64, whole.columns);
        r->parts[r->part_count++] = (Part){"observations", 0, (int)whole.columns};
        if (whole.columns == task->policy_observation_size &&
            r->hdf5->shape(r->group, "infos/" MINARI_CRITIC_ONLY, &hidden) &&
            whole.columns < task->observation_size)
            r->parts[r->part_count++] =
                (Part){"infos/" MINARI_CRITIC_ONLY, (int)whole.columns, (int)hidden.columns};
    } else {
        r->hdf5->visit(r->group, "observations", match_key, r);
        r->part_count = task->field_count;
    }
    int64_t columns = 0;
    for (int i = 0; i < r->part_count; i++) columns += r->parts[i].size;
    r->hdf5->shape(r->group, "actions", &actions);
    if (columns == task->observation_size && actions.columns == task->action_count) return true;
    char wanted[SHAPE_TEXT_SIZE];
    description_shape(task, wanted);
    return refuse(error, "it has observations of shape (%s) and %" PRId64 " actions, but the task has %s",
                  r->found, actions.columns, wanted);
}

// Into `r->values`.
static bool read_array(Reader *r, const char *name, int64_t rows, int64_t columns, Error *error) {
    Hdf5Shape shape;
    if (!r->hdf5->shape(r->group, name, &shape))
        return refuse(error, "it has no array of numbers '%s'", name);
    if (shape.rows != rows || shape.columns != columns)
        return refuse(error, "'%s' is %" PRId64 " x %" PRId64 ", and must be %" PRId64 " x %" PRId64, name,
                      shape.rows, shape.columns, rows, columns);
    r->values = memory_reserve(r->values, &r->capacity, (size_t)(rows * columns), sizeof(double));
    if (!r->hdf5->read(r->group, name, r->values)) return refuse(error, "'%s' is damaged", name);
    for (int64_t i = 0; i < rows * columns; i++)
        if (!(fabs(r->values[i]) <= FLT_MAX))
            return refuse(error, "step %" PRId64 " of '%s' holds %g, which is not a finite float",
                          i / columns, name, r->values[i]);
    return true;
}

static bool read_observations(Reader *r, int64_t steps, Error *error) {
    for (const Part *part = r->parts; part < r->parts + r->part_count; part++) {
        if (!read_array(r, part->name, steps + 1, part->size, error)) return false;
        for (int64_t t = 0; t <= steps; t++)
            for (int i = 0; i < part->size; i++)
                r->episode.whole.observations[t * r->task->observation_size + part->first + i] =
                    (float)r->values[t * part->size + i];
    }
    return true;
}

static bool read_actions(Reader *r, int64_t steps, Error *error) {
    const int count = r->task->action_count;
    if (!read_array(r, "actions", steps, count, error)) return false;
    for (int64_t i = 0; i < steps * count; i++)
        if (!action_from_command(&r->task->actions[i % count], r->values[i], &r->episode.whole.actions[i],
                                 error)) {
            error_prefix(error, "step %" PRId64, i / count);
            return false;
        }
    return true;
}

static bool read_outcomes(Reader *r, int64_t steps, Error *error) {
    if (!read_array(r, "rewards", steps, 1, error)) return false;
    for (int64_t t = 0; t < steps; t++) r->episode.whole.rewards[t] = (float)r->values[t];
    if (!read_array(r, "terminations", steps, 1, error)) return false;
    for (int64_t t = 0; t + 1 < steps; t++)
        if (r->values[t] != 0) return refuse(error, "it terminates at step %" PRId64 ", and yet goes on", t);
    r->episode.whole.end =
        r->values[steps - 1] != 0 ? FAC__PIECE__END__TERMINATED : FAC__PIECE__END__TRUNCATED;
    return true;
}

static bool read_episode(Reader *r, Error *error) {
    Hdf5Shape rewards;
    if (r->group < 0) return refuse(error, "it is missing or damaged");
    if (!r->hdf5->shape(r->group, "rewards", &rewards)) return refuse(error, "it has no rewards");
    const int64_t steps = rewards.rows;
    if (steps == 0) return true;
    if (steps * (r->task->observation_size + r->task->action_count) > MAX_ARRAY_VALUES)
        return refuse(error, "it has more than the limit of %d numbers", MAX_ARRAY_VALUES);
    episode_resize(&r->episode, r->task, (size_t)steps);
    return (r->part_count || plan_parts(r, error)) && read_observations(r, steps, error) &&
           read_actions(r, steps, error) && read_outcomes(r, steps, error);
}

bool minari_read(const char *folder, const Description *task, EpisodeSink sink, Error *error) {
    char path[PATH_MAX];
    Reader r = {.hdf5 = system_module("hdf5", "hdf5_module", error), .task = task};
    if (!r.hdf5 || !file_join(path, folder, MINARI_DATA, error)) return false;
    const Hdf5Id file = r.hdf5->open(path);
    if (file < 0)
        return refuse(error, "%s is %s", path,
                      access(path, R_OK) ? "missing or unreadable" : "not a whole HDF5 file");

    r.parts = memory_new((size_t)task->field_count + 1, sizeof *r.parts);
    bool ok = true;
    for (int64_t i = 0, count = r.hdf5->count(file); ok && i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "episode_%" PRId64, i);
        r.group = r.hdf5->open_group(file, name);
        ok = read_episode(&r, error);
        if (!ok) error_prefix(error, "episode %" PRId64, i);
        r.hdf5->close(r.group);
        ok = ok && episode_flush(&r.episode, sink, error);
    }
    r.hdf5->close(file);
    episode_clear(&r.episode);
    free(r.parts);
    free(r.values);
    return ok;
}

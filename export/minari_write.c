#include "common/log.h"
#include "common/system.h"
#include "common/text.h"
#include "export/draft.h"
#include "export/hdf5/hdf5.h"
#include "export/minari.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// The oldest whose layout this is, so that it and every later Minari load the dataset.
#define MINARI_VERSION "0.5.0"

struct MinariWriter {
    const Hdf5 *hdf5;
    const PolicyContext *context;
    Draft draft;
    char folder[PATH_MAX], data[PATH_MAX];
    Hdf5Id file;
    int64_t episodes, steps;
    void *scratch;
    size_t scratch_size;
};

MinariWriter *minari_create(const char *path, const PolicyContext *context, Error *error) {
    const Hdf5 *hdf5 = system_module("hdf5", "hdf5_module", error);
    Draft draft;
    if (!hdf5 || !draft_begin(&draft, path, error)) return nullptr;
    MinariWriter *w = memory_new(1, sizeof *w);
    *w = (MinariWriter){.hdf5 = hdf5, .context = context, .draft = draft, .file = -1};
    if (file_join(w->folder, draft.folder, "data", error) &&
        file_join(w->data, w->folder, MINARI_DATA, error)) {
        if (mkdir(w->folder, 0777) == 0) w->file = hdf5->create(w->data);
        if (w->file < 0) file_cannot_write(w->draft.path, error);
    }
    if (w->file < 0) minari_destroy(&w);
    return w;
}

void minari_destroy(MinariWriter **writer) {
    MinariWriter *self = *writer;
    if (!self) return;
    if (self->file >= 0) self->hdf5->close(self->file);
    draft_end(&self->draft);
    free(self->scratch);
    free(self);
    *writer = nullptr;
}

static void *scratch(MinariWriter *w, Hdf5Shape shape) {
    const size_t count = (size_t)(shape.rows * (shape.columns ? shape.columns : 1));
    return w->scratch = memory_reserve(w->scratch, &w->scratch_size, count, sizeof(double));
}

static bool write_columns(MinariWriter *w, Hdf5Id group, const char *name, const Fac__Piece *episode,
                          int first, int count) {
    const Hdf5Shape shape = {(int64_t)episode->n_rewards + 1, count};
    float *values = scratch(w, shape);
    for (int64_t t = 0; t < shape.rows; t++)
        memcpy(values + t * count,
               episode->observations + t * w->context->description.observation_size + first,
               (size_t)count * sizeof(float));
    return w->hdf5->write(group, name, HDF5_FLOAT, shape, values);
}

static bool write_observations(MinariWriter *w, Hdf5Id group, const Fac__Piece *episode) {
    const int visible = w->context->description.policy_observation_size;
    const int hidden = w->context->description.observation_size - visible;
    const Hdf5Id infos = w->hdf5->create_group(group, "infos");
    const bool ok = write_columns(w, group, "observations", episode, 0, visible) &&
                    (!hidden || write_columns(w, infos, MINARI_CRITIC_ONLY, episode, visible, hidden));
    return w->hdf5->close(infos) && ok;
}

static float command(const ActionField *field, float action) {
    return (float)(field->centre + field->scale * action);
}

static bool write_actions(MinariWriter *w, Hdf5Id group, const Fac__Piece *episode) {
    const Description *task = &w->context->description;
    const Hdf5Shape shape = {(int64_t)episode->n_rewards, task->action_count};
    float *values = scratch(w, shape);
    for (size_t i = 0; i < episode->n_actions; i++)
        values[i] = command(&task->actions[i % (size_t)task->action_count], episode->actions[i]);
    return w->hdf5->write(group, "actions", HDF5_FLOAT, shape, values);
}

// An episode that did not terminate counts as truncated, whatever cut it.
static bool write_outcomes(MinariWriter *w, Hdf5Id group, const Fac__Piece *episode) {
    const Hdf5Shape shape = {(int64_t)episode->n_rewards, 0};
    double *rewards = scratch(w, shape);
    for (int64_t t = 0; t < shape.rows; t++) rewards[t] = episode->rewards[t];
    if (!w->hdf5->write(group, "rewards", HDF5_DOUBLE, shape, rewards)) return false;
    bool *flags = memset(w->scratch, 0, episode->n_rewards);
    flags[shape.rows - 1] = episode->end == FAC__PIECE__END__TERMINATED;
    if (!w->hdf5->write(group, "terminations", HDF5_BOOL, shape, flags)) return false;
    flags[shape.rows - 1] = episode->end != FAC__PIECE__END__TERMINATED;
    return w->hdf5->write(group, "truncations", HDF5_BOOL, shape, flags);
}

static bool add(void *context, const Fac__Piece *episode, Error *error) {
    MinariWriter *w = context;
    if (!draft_continue(error)) return false;
    char name[32];
    snprintf(name, sizeof name, "episode_%" PRId64, w->episodes);
    const Hdf5Id group = w->hdf5->create_group(w->file, name);
    const bool ok = w->hdf5->set_attribute(group, "id", w->episodes++) &&
                    w->hdf5->set_attribute(group, "total_steps", (int64_t)episode->n_rewards) &&
                    write_observations(w, group, episode) && write_actions(w, group, episode) &&
                    write_outcomes(w, group, episode);
    w->steps += (int64_t)episode->n_rewards;
    return (w->hdf5->close(group) && ok) || file_cannot_write(w->draft.path, error);
}

EpisodeSink minari_sink(MinariWriter *writer) {
    return (EpisodeSink){add, writer};
}

// A space is a string of Python's JSON, which has Infinity. Without `actions` it is unbounded.
static json_t *box(int size, const ActionField *actions) {
    Bytes text;
    FILE *out = memory_stream(&text);
    fprintf(out, "{\"type\": \"Box\", \"dtype\": \"float32\", \"shape\": [%d]", size);
    for (int side = -1; side <= 1; side += 2) {
        fputs(side < 0 ? ", \"low\": [" : "], \"high\": [", out);
        for (int i = 0; i < size; i++) {
            if (i > 0) fputs(", ", out);
            if (actions)
                fprintf(out, "%.9g", command(&actions[i], (float)side));
            else
                fputs(side < 0 ? "-Infinity" : "Infinity", out);
        }
    }
    fputs("]}", out);
    fclose(out);
    json_t *json = json_string(text.data);
    free(text.data);
    return json;
}

// The folder's name, in the form NAME-vNUMBER that Minari requires.
static json_t *dataset_id(const char *path) {
    char id[NAME_MAX + 1];
    snprintf(id, sizeof id, "%s", basename(path));
    for (char *c = id; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '_') *c = '-';
    const char *dash = strrchr(id, '-');
    const bool versioned =
        dash && dash > id && dash[1] == 'v' && dash[2] && !dash[2 + strspn(dash + 2, "0123456789")];
    return json_sprintf("%s%s", id, versioned ? "" : "-v0");
}

static json_t *metadata(const MinariWriter *w, const char *origin, double bytes) {
    const PolicyContext *context = w->context;
    const Description *task = &context->description;
    return json_pack(
        "{so sI sI ss sb so so ss sf ss ss si s{si ss so so}}", "dataset_id", dataset_id(w->draft.path),
        "total_episodes", (json_int_t)w->episodes, "total_steps", (json_int_t)w->steps, "data_format", "hdf5",
        "jpeg_encoding", false, "observation_space", box(task->policy_observation_size, nullptr),
        "action_space", box(task->action_count, task->actions), "minari_version", MINARI_VERSION,
        "dataset_size", bytes / 1e6, "algorithm_name", "fac", "description", origin, "action_repeat",
        context->action_repeat, "fac", "format", MINARI_FAC_FORMAT, "task", context->task.name,
        "task_options", task_options_to_json(&context->task), "description", description_to_json(task));
}

bool minari_finish(MinariWriter *w, const char *origin, Error *error) {
    if (w->episodes == 0) return refuse(error, "there are no episodes to put in %s", w->draft.path);
    const bool closed = w->hdf5->close(w->file);
    w->file = -1;
    struct stat status;
    if (!closed || stat(w->data, &status) != 0) return file_cannot_write(w->draft.path, error);
    json_t *json = metadata(w, origin, (double)status.st_size);
    char *text = json_dumps(json, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    char path[PATH_MAX];
    const bool ok = file_join(path, w->folder, MINARI_METADATA, error) &&
                    file_replace(path, (Bytes){text, strlen(text)}, 0666, error) &&
                    draft_commit(&w->draft, error);
    if (ok)
        log_line("wrote %" PRId64 " episode%s, of %" PRId64 " steps in all, to %s", w->episodes,
                 plural(w->episodes), w->steps, w->draft.path);
    free(text);
    json_decref(json);
    return ok;
}

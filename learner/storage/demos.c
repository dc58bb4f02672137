#include "learner/storage/demos.h"

#include "common/file.h"
#include "common/system.h"
#include "learner/storage/state.h"

#include <stdlib.h>
#include <string.h>

// While a run starts, they are here, in replay, and twice on their way to the disk.
#define MOST_OF_MEMORY 0.2

enum { STEPS, TERMINATED, OBSERVATIONS, ACTIONS, REWARDS, ARRAYS };

typedef struct {
    const char *name;
    Dtype dtype;
    size_t item; // bytes
    void *values;
    size_t count, room;
} Array;

struct Demos {
    Array arrays[ARRAYS]; // each runs through all the episodes
    size_t observation_size, action_count;
    double most_bytes;
    Fac__Segment view;
    Fac__Piece *pieces;
};

Demos *demos_new(const Description *task) {
    const Demos demos = {.arrays = {[STEPS] = {.name = "steps", DTYPE_I64, sizeof(int64_t)},
                                    [TERMINATED] = {.name = "terminated", DTYPE_U8, sizeof(uint8_t)},
                                    [OBSERVATIONS] = {.name = "observations", DTYPE_F32, sizeof(float)},
                                    [ACTIONS] = {.name = "actions", DTYPE_F32, sizeof(float)},
                                    [REWARDS] = {.name = "rewards", DTYPE_F32, sizeof(float)}},
                         .observation_size = (size_t)task->observation_size,
                         .action_count = (size_t)task->action_count,
                         .most_bytes = MOST_OF_MEMORY * system_memory()};
    return memory_copy(&demos, sizeof demos);
}

void demos_destroy(Demos **demos) {
    Demos *self = *demos;
    if (!self) return;
    for (int i = 0; i < ARRAYS; i++) free(self->arrays[i].values);
    free(self->view.pieces);
    free(self->pieces);
    free(self);
    *demos = nullptr;
}

// Returns where the new items go.
static void *grow(Array *array, size_t count) {
    array->count += count;
    array->values = memory_reserve(array->values, &array->room, array->count, array->item);
    return (char *)array->values + (array->count - count) * array->item;
}

static void append(Array *array, const void *values, size_t count) {
    memcpy(grow(array, count), values, count * array->item);
}

int64_t demos_rows(const Demos *d) {
    return (int64_t)(d->arrays[REWARDS].count + d->arrays[STEPS].count);
}

bool demos_add(Demos *d, const Fac__Piece *episode, Error *error) {
    const size_t rows = (size_t)demos_rows(d) + episode->n_rewards;
    if ((double)(rows * (d->observation_size + d->action_count + 2) * sizeof(float)) > d->most_bytes)
        return refuse(error,
                      "they take more than the limit of %.3g GB, which is a fifth of this machine's memory",
                      d->most_bytes / 1e9);
    append(&d->arrays[STEPS], &(int64_t){(int64_t)episode->n_rewards}, 1);
    append(&d->arrays[TERMINATED], &(uint8_t){episode->end == FAC__PIECE__END__TERMINATED}, 1);
    append(&d->arrays[OBSERVATIONS], episode->observations, episode->n_observations);
    append(&d->arrays[ACTIONS], episode->actions, episode->n_actions);
    append(&d->arrays[REWARDS], episode->rewards, episode->n_rewards);
    return true;
}

const Fac__Segment *demos_episodes(Demos *d) {
    const size_t count = d->view.n_pieces = d->arrays[STEPS].count;
    free(d->view.pieces);
    free(d->pieces);
    d->view.pieces = memory_new(count, sizeof(Fac__Piece *));
    d->pieces = memory_new(count, sizeof *d->pieces);
    for (size_t i = 0, before = 0; i < count; i++) {
        const size_t steps = (size_t)((const int64_t *)d->arrays[STEPS].values)[i];
        const bool terminated = ((const uint8_t *)d->arrays[TERMINATED].values)[i];
        d->pieces[i] = (Fac__Piece){
            .observations = (float *)d->arrays[OBSERVATIONS].values + (before + i) * d->observation_size,
            .actions = (float *)d->arrays[ACTIONS].values + before * d->action_count,
            .rewards = (float *)d->arrays[REWARDS].values + before,
            .n_rewards = steps,
            .end = terminated ? FAC__PIECE__END__TERMINATED : FAC__PIECE__END__TRUNCATED};
        d->view.pieces[i] = &d->pieces[i];
        before += steps;
    }
    return &d->view;
}

static void keep(Demos *d, int64_t id, State *state) {
    state_keep_count(state, "run.id", &id, id, id);
    for (Array *array = d->arrays; array < d->arrays + ARRAYS; array++) {
        if (state_restoring(state)) {
            // A length is believed only if the file holds that much.
            const size_t length = state_length(state, array->name);
            grow(array, (double)length * (double)array->item <= (double)state_size(state) ? length : 0);
        }
        state_keep(state, array->name, array->dtype, array->values, array->count);
    }
}

bool demos_save(Demos *demos, const char *run, int64_t id, Error *error) {
    State *state = state_new();
    keep(demos, id, state);
    const Bytes bytes = state_encode(state);
    state_destroy(&state);
    char path[PATH_MAX];
    const bool ok = file_join(path, run, DEMOS_FILE_NAME, error) && file_replace(path, bytes, 0666, error);
    free(bytes.data);
    return ok;
}

static bool is_consistent(const Demos *d) {
    const size_t episodes = d->arrays[STEPS].count;
    const size_t steps = d->arrays[REWARDS].count;
    size_t sum = 0;
    for (size_t i = 0; i < episodes; i++) {
        const int64_t length = ((const int64_t *)d->arrays[STEPS].values)[i];
        if (length < 1 || (size_t)length > steps) return false;
        sum += (size_t)length;
    }
    return episodes > 0 && sum == steps && d->arrays[TERMINATED].count == episodes &&
           d->arrays[OBSERVATIONS].count == (steps + episodes) * d->observation_size &&
           d->arrays[ACTIONS].count == steps * d->action_count;
}

Demos *demos_load(const char *run, int64_t id, const Description *task, Error *error) {
    char path[PATH_MAX];
    Bytes bytes;
    if (!file_join(path, run, DEMOS_FILE_NAME, error) || !file_read(path, SIZE_MAX, &bytes, error))
        return nullptr;
    State *state = state_decode(bytes, error);
    Demos *demos = state ? demos_new(task) : nullptr;
    if (demos) keep(demos, id, state);
    if (demos && !(state_check(state, error) && is_consistent(demos))) {
        error_set(error, STATUS_BAD_INPUT, "it does not hold this run's demonstrations");
        demos_destroy(&demos);
    }
    state_destroy(&state);
    if (demos) return demos;
    error_prefix(error, "%s", path);
    error->status = STATUS_BAD_INPUT;
    return nullptr;
}

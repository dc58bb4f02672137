#include "learner/replay.h"

#include "common/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { STAGED_FLOATS = 2 * (MAX_OBSERVATIONS + MAX_ACTIONS) };

struct Replay {
    Compute *compute;
    ReplayView view;
    float *rows;
    int64_t *device_written;
    int64_t *written;
    float staged[STAGED_FLOATS]; // rows on their way to the device
    size_t row_size;
};

Replay *replay_new(Compute *compute, const Description *task, int streams, int64_t steps, Error *error) {
    const int64_t capacity = divide_up(steps, streams);
    const size_t row_size = (size_t)task->observation_size + (size_t)task->action_count + 2;
    const size_t counter_bytes = (size_t)round_up(streams * (int64_t)sizeof(int64_t), 64);
    char *memory =
        compute->allocate(compute, counter_bytes + (size_t)(capacity * streams) * row_size * sizeof(float),
                          "replay (see replay_size)", error);
    if (!memory) return nullptr;

    Replay *replay = memory_new(1, sizeof *replay);
    replay->compute = compute;
    replay->rows = (float *)(memory + counter_bytes);
    replay->device_written = (int64_t *)memory;
    replay->written = memory_new((size_t)streams, sizeof(int64_t));
    replay->row_size = row_size;
    replay->view = (ReplayView){.rows = replay->rows,
                                .written = replay->device_written,
                                .capacity = capacity,
                                .streams = streams,
                                .observations = task->observation_size,
                                .actions = task->action_count};
    return replay;
}

void replay_destroy(Replay **replay) {
    if (!*replay) return;
    free((*replay)->written);
    free(*replay);
    *replay = nullptr;
}

// The piece's observation number `t`, and what followed it.
static void fill_row(const Replay *replay, float *row, const Fac__Piece *piece, size_t t) {
    const size_t observations = (size_t)replay->view.observations;
    const size_t actions = (size_t)replay->view.actions;
    memcpy(row, piece->observations + t * observations, observations * sizeof(float));
    memset(row + observations, 0, (actions + 2) * sizeof(float));
    if (t == piece->n_rewards) return;
    const bool terminal = t + 1 == piece->n_rewards && piece->end == FAC__PIECE__END__TERMINATED;
    memcpy(row + observations, piece->actions + t * actions, actions * sizeof(float));
    row[observations + actions] = piece->rewards[t];
    row[observations + actions + 1] = terminal ? ROW_TERMINAL_STEP : ROW_STEP;
}

void replay_add(Replay *replay, int stream, const Fac__Piece *piece) {
    const int64_t capacity = replay->view.capacity;
    if (piece->n_rewards == 0) return;

    // An open episode's newest row already holds this piece's first observation, and now gets its action.
    // There is none if replay is being rebuilt from the middle of an episode.
    int64_t *written = &replay->written[stream];
    if (piece->first_step > 0 && *written > 0) --*written;
    for (size_t t = 0; t <= piece->n_rewards;) {
        const int64_t slot = *written % capacity;
        const int64_t room = min_of(capacity - slot, (int64_t)(STAGED_FLOATS / replay->row_size));
        const size_t rows = (size_t)min_of(room, (int64_t)(piece->n_rewards + 1 - t));
        for (size_t r = 0; r < rows; r++) fill_row(replay, replay->staged + r * replay->row_size, piece, t++);
        replay->compute->upload(replay->compute,
                                replay->rows + (size_t)(stream * capacity + slot) * replay->row_size,
                                replay->staged, rows * replay->row_size * sizeof(float));
        *written += (int64_t)rows;
    }
}

void replay_commit(Replay *replay) {
    replay->compute->upload(replay->compute, replay->device_written, replay->written,
                            (size_t)replay->view.streams * sizeof *replay->written);
}

ReplayView replay_view(const Replay *replay) {
    return replay->view;
}

#include "learner/replay.h"

#include "common/numbers.h"

#include <stdlib.h>
#include <string.h>

struct Replay {
    Compute *compute;
    ReplayView view;
    float *rows;
    int64_t *device_written;
    int64_t *written;
    float *row; // on its way to the device
    size_t row_size;
};

Replay *replay_new(Compute *compute, const Description *task, int streams, int64_t steps, Error *error) {
    const int64_t capacity = divide_up(steps, streams);
    const size_t row_size = (size_t)task->observation_size + (size_t)task->action_count + 2;
    const size_t counter_bytes = (size_t)round_up(streams * (int64_t)sizeof(int64_t), 64);
    char *memory =
        compute->allocate(compute, counter_bytes + (size_t)(capacity * streams) * row_size * sizeof(float),
                          "replay (see replay_size)", error);
    if (!memory) return NULL;

    Replay *replay = memory_new(1, sizeof *replay);
    *replay = (Replay){.compute = compute,
                       .rows = (float *)(memory + counter_bytes),
                       .device_written = (int64_t *)memory,
                       .written = memory_new((size_t)streams, sizeof(int64_t)),
                       .row = memory_new(row_size, sizeof(float)),
                       .row_size = row_size};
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
    free((*replay)->row);
    free(*replay);
    *replay = NULL;
}

void replay_add(Replay *replay, int stream, const Fac__Piece *piece) {
    const size_t steps = piece->n_rewards;
    const size_t observations = (size_t)replay->view.observations;
    const size_t actions = (size_t)replay->view.actions;
    if (steps == 0) return;

    // An open episode's newest row already holds this piece's first observation, and now gets its action.
    // There is none if replay is being rebuilt from the middle of an episode.
    int64_t *written = &replay->written[stream];
    if (piece->first_step > 0 && *written > 0) --*written;
    float *row = replay->row;
    for (size_t t = 0; t <= steps; t++) {
        memcpy(row, piece->observations + t * observations, observations * sizeof(float));
        memset(row + observations, 0, (actions + 2) * sizeof(float));
        if (t < steps) {
            const bool terminal = t + 1 == steps && piece->end == FAC__PIECE__END__TERMINATED;
            memcpy(row + observations, piece->actions + t * actions, actions * sizeof(float));
            row[observations + actions] = piece->rewards[t];
            row[observations + actions + 1] = terminal ? ROW_TERMINAL_STEP : ROW_STEP;
        }
        const int64_t slot = stream * replay->view.capacity + (*written)++ % replay->view.capacity;
        replay->compute->upload(replay->compute, replay->rows + (size_t)slot * replay->row_size, row,
                                replay->row_size * sizeof(float));
    }
    replay->compute->upload(replay->compute, replay->device_written + stream, written, sizeof *written);
}

ReplayView replay_view(const Replay *replay) {
    return replay->view;
}

#include "learner/ledger.h"

#include "common/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Over all streams. An episode with more actions than its share is cut if it has to move.
enum { MAX_HISTORY_FLOATS = 64 << 20 };

typedef struct {
    int64_t episode, step;
    float *observation; // at that step, unless it is 0
} Cursor;

typedef struct {
    Cursor cursor;
    int64_t reset_frames;
    float *actions;
    size_t action_count, action_room;
} Entry;

struct Ledger {
    const Plan *plan;
    const Description *task;
    Entry *entries;
};

Ledger *ledger_new(const Plan *plan, const Description *task) {
    Ledger *ledger = memory_new(1, sizeof *ledger);
    *ledger = (Ledger){plan, task, memory_new((size_t)plan->streams, sizeof(Entry))};
    for (int i = 0; i < plan->streams; i++)
        ledger->entries[i].cursor.observation = memory_new((size_t)task->observation_size, sizeof(float));
    return ledger;
}

void ledger_destroy(Ledger **ledger) {
    Ledger *self = *ledger;
    if (!self) return;
    for (int i = 0; i < self->plan->streams; i++) {
        free(self->entries[i].cursor.observation);
        free(self->entries[i].actions);
    }
    free(self->entries);
    free(self);
    *ledger = NULL;
}

static bool check_shape(const Description *task, const Fac__Piece *piece, Error *error) {
    const size_t steps = piece->n_rewards;
    if ((int)piece->end < FAC__PIECE__END__OPEN || piece->end > FAC__PIECE__END__LOST)
        return fail(error, "an episode ends in an unknown way");
    const bool may_be_empty = piece->end == FAC__PIECE__END__FAULT || piece->end == FAC__PIECE__END__LOST;
    if ((steps == 0 && !may_be_empty) || piece->n_actions != steps * (size_t)task->action_count ||
        piece->n_observations != (steps ? steps + 1 : 0) * (size_t)task->observation_size ||
        piece->n_metrics != (size_t)task->metric_count)
        return fail(error, "a segment has the wrong shape");
    return true;
}

static bool check_values(const Fac__Piece *piece, Error *error) {
    bool sound = all_finite(piece->observations, piece->n_observations) &&
                 all_finite(piece->rewards, piece->n_rewards);
    for (size_t i = 0; i < piece->n_metrics; i++) sound &= isfinite(piece->metrics[i]) != 0;
    if (!sound) return fail(error, "a segment holds a value that is not finite");
    for (size_t i = 0; i < piece->n_actions; i++) sound &= fabsf(piece->actions[i]) <= 1;
    return sound || fail(error, "a segment holds an action outside [-1, 1]");
}

static bool check_segment(const Ledger *ledger, const Fac__Segment *segment, Error *error) {
    const int64_t version = plan_version(ledger->plan, segment->round);
    if (segment->version != version)
        return fail(error,
                    "round %" PRId64 " was played with version %" PRId64 " of the parameters, not %" PRId64,
                    segment->round, segment->version, version);

    Cursor at = ledger->entries[segment->stream].cursor;
    int64_t steps = 0;
    for (size_t i = 0; i < segment->n_pieces; i++) {
        const Fac__Piece *piece = segment->pieces[i];
        if (!check_shape(ledger->task, piece, error) || !check_values(piece, error)) return false;
        const size_t bytes = (size_t)ledger->task->observation_size * sizeof(float);
        if (piece->episode != at.episode || piece->first_step != at.step ||
            (piece->end == FAC__PIECE__END__OPEN && i + 1 < segment->n_pieces) ||
            (at.step > 0 && piece->n_rewards > 0 && memcmp(piece->observations, at.observation, bytes) != 0))
            return fail(error, "a segment does not continue its stream");
        at = (Cursor){.episode = at.episode + 1};
        steps += (int64_t)piece->n_rewards;
    }
    return steps == ledger->plan->segment_steps ||
           fail(error, "a segment has %" PRId64 " steps, not %" PRId64, steps, ledger->plan->segment_steps);
}

bool ledger_accept(Ledger *ledger, const Fac__Segment *segment, Error *error) {
    if (!check_segment(ledger, segment, error)) return false;

    // Only the last piece can leave an episode open.
    Entry *entry = &ledger->entries[segment->stream];
    const Fac__Piece *last = segment->pieces[segment->n_pieces - 1];
    const bool open = last->end == FAC__PIECE__END__OPEN;
    entry->cursor.episode = last->episode + !open;
    entry->cursor.step = open ? last->first_step + (int64_t)last->n_rewards : 0;
    if (!open) return true;

    const size_t observations = (size_t)ledger->task->observation_size;
    memcpy(entry->cursor.observation, last->observations + last->n_observations - observations,
           observations * sizeof(float));
    if (last->first_step == 0) {
        entry->reset_frames = plan_frames(ledger->plan, segment->round);
        entry->action_count = 0;
    }
    if (!ledger->task->repeatable ||
        entry->cursor.step * ledger->task->action_count > MAX_HISTORY_FLOATS / ledger->plan->streams) {
        entry->action_count = 0;
        return true;
    }
    entry->actions = memory_reserve(entry->actions, &entry->action_room,
                                    entry->action_count + last->n_actions, sizeof(float));
    memcpy(entry->actions + entry->action_count, last->actions, last->n_actions * sizeof(float));
    entry->action_count += last->n_actions;
    return true;
}

Fac__Position ledger_position(const Ledger *ledger, int stream, bool moved) {
    const Entry *entry = &ledger->entries[stream];
    Fac__Position position = FAC__POSITION__INIT;
    position.stream = stream;
    position.episode = entry->cursor.episode;
    position.step = entry->cursor.step;
    position.moved = moved;
    if (!moved || position.step == 0) return position;
    position.reset_frames = entry->reset_frames;
    position.actions = entry->actions;
    position.n_actions = entry->action_count;
    position.observation = entry->cursor.observation;
    position.n_observation = (size_t)ledger->task->observation_size;
    return position;
}

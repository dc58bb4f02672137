#include "learner/ledger.h"

#include "learner/evaluations.h"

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

    // Of its next segment.
    int strikes;
    int64_t cut_episodes[MAX_CUTS], cut_steps[MAX_CUTS];
    size_t cut_count;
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
    *ledger = nullptr;
}

void ledger_keep(Ledger *ledger, State *state) {
    const size_t streams = (size_t)ledger->plan->streams;
    int64_t (*counts)[3] = memory_new(streams, sizeof *counts);
    for (size_t i = 0; i < streams; i++) {
        const Entry *e = &ledger->entries[i];
        memcpy(counts[i], (int64_t[]){e->cursor.episode, e->cursor.step, e->reset_frames}, sizeof *counts);
    }
    state_keep(state, "ledger.counts", DTYPE_I64, counts, 3 * streams);
    for (size_t i = 0; i < streams; i++) {
        Entry *e = &ledger->entries[i];
        char name[64];
        snprintf(name, sizeof name, "ledger.%zu.actions", i);
        e->cursor.episode = counts[i][0];
        e->cursor.step = counts[i][1];
        e->reset_frames = counts[i][2];
        if (state_restoring(state)) e->action_count = state_length(state, name);
        e->actions = memory_reserve(e->actions, &e->action_room, e->action_count, sizeof(float));
        state_keep(state, name, DTYPE_F32, e->actions, e->action_count);
        snprintf(name, sizeof name, "ledger.%zu.observation", i);
        state_keep(state, name, DTYPE_F32, e->cursor.observation, (size_t)ledger->task->observation_size);
    }
    free(counts);
}

bool ledger_check(const Ledger *ledger, const Fac__Segment *segment, Error *error) {
    const int64_t version = plan_version(ledger->plan, segment->round);
    if (segment->version != version)
        return fail(error,
                    "round %" PRId64 " was played with version %" PRId64 " of the parameters, not %" PRId64,
                    segment->round, segment->version, version);

    if (!segment_check(segment, ledger->task, ledger->plan->segment_steps, error)) return false;
    Cursor at = ledger->entries[segment->stream].cursor;
    for (size_t i = 0; i < segment->n_pieces; i++) {
        const Fac__Piece *piece = segment->pieces[i];
        const size_t bytes = (size_t)ledger->task->observation_size * sizeof(float);
        if (piece->episode != at.episode || piece->first_step != at.step ||
            (piece->end == FAC__PIECE__END__OPEN && i + 1 < segment->n_pieces) ||
            (at.step > 0 && piece->n_rewards > 0 && memcmp(piece->observations, at.observation, bytes) != 0))
            return fail(error, "a segment does not continue its stream");
        at = (Cursor){.episode = at.episode + 1};
    }
    return true;
}

void ledger_advance(Ledger *ledger, const Fac__Segment *segment) {
    // Only the last piece can leave an episode open.
    Entry *entry = &ledger->entries[segment->stream];
    const Fac__Piece *last = segment->pieces[segment->n_pieces - 1];
    entry->strikes = 0;
    entry->cut_count = 0;
    const bool open = last->end == FAC__PIECE__END__OPEN;
    entry->cursor.episode = last->episode + !open;
    entry->cursor.step = open ? last->first_step + (int64_t)last->n_rewards : 0;
    if (!open) return;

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
        return;
    }
    entry->actions = memory_reserve(entry->actions, &entry->action_room,
                                    entry->action_count + last->n_actions, sizeof(float));
    memcpy(entry->actions + entry->action_count, last->actions, last->n_actions * sizeof(float));
    entry->action_count += last->n_actions;
}

// A rejection names no place, so the segment's episodes are cut one after another, from their first step in
// it.
Strike ledger_strike(Ledger *ledger, int stream, int64_t episode, int64_t step) {
    Entry *entry = &ledger->entries[stream];
    if (++entry->strikes % MAX_STRIKES != 0) return STRIKE_NOTED;
    if (entry->cut_count == MAX_CUTS) return STRIKE_HOPELESS;
    const size_t cut = entry->cut_count++;
    entry->cut_episodes[cut] = episode < 0 ? entry->cursor.episode + (int64_t)cut : episode;
    entry->cut_steps[cut] = episode < 0 ? 0 : step;
    return STRIKE_CUT;
}

Fac__Position ledger_position(const Ledger *ledger, int stream, bool moved) {
    const Entry *entry = &ledger->entries[stream];
    Fac__Position position = FAC__POSITION__INIT;
    position.stream = stream;
    position.episode = entry->cursor.episode;
    position.step = entry->cursor.step;
    position.moved = moved;
    position.cut_episodes = (int64_t *)entry->cut_episodes;
    position.cut_steps = (int64_t *)entry->cut_steps;
    position.n_cut_episodes = position.n_cut_steps = entry->cut_count;
    if (!moved || position.step == 0) return position;
    position.reset_frames = entry->reset_frames;
    position.actions = entry->actions;
    position.n_actions = entry->action_count;
    position.observation = entry->cursor.observation;
    position.n_observation = (size_t)ledger->task->observation_size;
    return position;
}

#include "export/episode.h"

#include "common/numbers.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

void episode_resize(Episode *e, const Description *task, size_t steps) {
    Fac__Piece *whole = &e->whole;
    whole->base.descriptor = &fac__piece__descriptor;
    whole->n_observations = (steps + 1) * (size_t)task->observation_size;
    whole->n_actions = steps * (size_t)task->action_count;
    whole->n_rewards = steps;
    whole->observations =
        memory_reserve(whole->observations, &e->observation_capacity, whole->n_observations, sizeof(float));
    whole->actions = memory_reserve(whole->actions, &e->action_capacity, whole->n_actions, sizeof(float));
    whole->rewards = memory_reserve(whole->rewards, &e->reward_capacity, steps, sizeof(float));
}

static void put_last(float *to, size_t size, const float *from, size_t count) {
    memcpy(to + size - count, from, count * sizeof(float));
}

void episode_append(Episode *e, const Description *task, const Fac__Piece *piece) {
    Fac__Piece *whole = &e->whole;
    whole->end = piece->end;
    if (piece->n_rewards == 0) return;
    episode_resize(e, task, whole->n_rewards + piece->n_rewards);
    put_last(whole->observations, whole->n_observations, piece->observations, piece->n_observations);
    put_last(whole->actions, whole->n_actions, piece->actions, piece->n_actions);
    put_last(whole->rewards, whole->n_rewards, piece->rewards, piece->n_rewards);
}

void episode_clear(Episode *e) {
    free(e->whole.observations);
    free(e->whole.actions);
    free(e->whole.rewards);
    *e = (Episode){0};
}

bool episode_flush(Episode *e, EpisodeSink sink, Error *error) {
    const bool ok = e->whole.n_rewards == 0 || sink.add(sink.context, &e->whole, error);
    e->whole.n_rewards = 0;
    return ok;
}

// Rounding to a float may have put a command just beyond an end.
bool action_from_command(const ActionField *field, double command, float *action, Error *error) {
    if (fabs(command - field->centre) > field->scale * (1 + 1e-6) + fabs(command) * FLT_EPSILON)
        return refuse(error, "the action '%s' is %.9g, outside the task's range of %.9g to %.9g", field->name,
                      command, field->centre - field->scale, field->centre + field->scale);
    *action = (float)clamp((command - field->centre) / field->scale, -1, 1);
    return true;
}

#include "learner/experience.h"

#include <stdlib.h>

Experience *experience_new(const Config *config, const Description *task, Compute *compute, Error *error) {
    const size_t size = (size_t)task->observation_size;
    Replay *replay = replay_new(compute, task, (int)config->envs, config->replay_size, error);
    ValueScale *scale =
        replay ? compute->allocate(compute, sizeof *scale + 2 * size * sizeof(float), "the normaliser", error)
               : nullptr;
    if (!scale) {
        replay_destroy(&replay);
        return nullptr;
    }
    Experience *e = memory_new(1, sizeof *e);
    *e = (Experience){.compute = compute,
                      .replay = replay,
                      .normaliser = normaliser_new(task->observation_size),
                      .range = value_range_new((int)config->envs, config->gamma),
                      .bins = config_ignores(config, setting_find("bins")) ? 1 : (int)config->bins,
                      .data = {.replay = replay_view(replay), .value_scale = scale},
                      .moments = memory_new(2 * size, sizeof(float)),
                      .device_moments = (float *)(scale + 1),
                      .device_scale = scale};
    e->data.replay.mean = e->device_moments;
    e->data.replay.scale = e->device_moments + size;
    return e;
}

void experience_destroy(Experience **experience) {
    Experience *self = *experience;
    if (!self) return;
    replay_destroy(&self->replay);
    replay_destroy(&self->demos);
    normaliser_clear(&self->normaliser);
    value_range_clear(&self->range);
    free(self->moments);
    free(self);
    *experience = nullptr;
}

static void upload_scales(Experience *e) {
    const int size = e->normaliser.size;
    normaliser_read(&e->normaliser, size, e->moments, e->moments + size);
    e->compute->upload(e->compute, e->device_moments, e->moments, 2 * (size_t)size * sizeof(float));

    const Interval range = value_range_get(&e->range);
    const ValueScale scale = {range.low, (range.high - range.low) / (e->bins - 1 - BINS_BELOW)};
    e->compute->upload(e->compute, e->device_scale, &scale, sizeof scale);
}

void experience_recall(Experience *e, const Round *round) {
    for (int s = 0; s < round->streams; s++)
        for (size_t p = 0; p < round->segments[s]->n_pieces; p++)
            replay_add(e->replay, s, round->segments[s]->pieces[p]);
    replay_commit(e->replay);
}

static void normalise_by(Experience *e, const Fac__Segment *segment) {
    for (size_t p = 0; p < segment->n_pieces; p++)
        for (size_t t = 0; t < segment->pieces[p]->n_rewards; t++)
            normaliser_add(&e->normaliser, segment->pieces[p]->observations + t * (size_t)e->normaliser.size);
}

bool experience_hold_demos(Experience *e, Demos *demos, const Description *task, Error *error) {
    e->demos = replay_new(e->compute, task, 1, demos_rows(demos), error);
    if (!e->demos) return false;
    const Fac__Segment *episodes = demos_episodes(demos);
    for (size_t p = 0; p < episodes->n_pieces; p++) replay_add(e->demos, 0, episodes->pieces[p]);
    replay_commit(e->demos);
    e->data.demos = replay_view(e->demos);
    e->data.demos.mean = e->data.replay.mean;
    e->data.demos.scale = e->data.replay.scale;
    return true;
}

void experience_count_demos(Experience *e, Demos *demos) {
    const Fac__Segment *episodes = demos_episodes(demos);
    normalise_by(e, episodes);
    value_range_cover(&e->range, episodes);
}

void experience_add(Experience *e, const Round *round) {
    experience_recall(e, round);
    for (int s = 0; s < round->streams; s++) normalise_by(e, round->segments[s]);
    value_range_add(&e->range, round);
    upload_scales(e);
}

void experience_keep(Experience *e, State *state) {
    normaliser_keep(&e->normaliser, state);
    value_range_keep(&e->range, e->data.replay.streams, state);
    if (state_restoring(state) && e->range.started) upload_scales(e);
}

// The parts of the operations that work on single numbers. Every back end calls these.
#pragma once

#include "common/numbers.h"
#include "common/random.h"
#include "learner/compute/ops.h"

// A row of replay.
typedef struct {
    const float *ring;
    int64_t slot;
} Place;

ANYWHERE int replay_row_size(const ReplayView *replay) {
    return replay->observations + replay->actions + 2;
}

ANYWHERE const float *replay_row(const ReplayView *replay, Place place) {
    return place.ring + place.slot * replay_row_size(replay);
}

ANYWHERE int replay_mark(const ReplayView *replay, Place place) {
    return (int)replay_row(replay, place)[replay_row_size(replay) - 1];
}

ANYWHERE Place replay_next(const ReplayView *replay, Place place) {
    if (++place.slot == replay->capacity) place.slot = 0;
    return place;
}

ANYWHERE uint64_t sample_key(const Sample *sample, int64_t iteration, int row) {
    return random_key(random_key(sample->key, (uint64_t)iteration),
                      (uint64_t)sample->first_row + (uint64_t)row);
}

// The first try at a row. It does not read the ring.
ANYWHERE Place sample_pick(const Sample *sample, uint64_t key) {
    const ReplayView *replay = &sample->replay;
    const int stream = random_below(random_key(key, 0), replay->streams);
    // The newest row has no action yet, and the one before it always has.
    const int64_t written = replay->written[stream] - 1;
    const int64_t size = min_of(written, replay->capacity - 1);

    // The jitter is below one step of a float, and keeps every row of a very long ring within reach.
    const double u = random_uniform(random_key(key, 1));
    const double jitter = random_uniform(random_key(key, 2)) * 0x1p-24;
    const double place = sample->recency == 1 ? u : powf((float)u, 1 / sample->recency) - jitter;
    const int64_t index = min_of(max_of((int64_t)(place * (double)size), 0), size - 1);
    return (Place){replay->rows + stream * replay->capacity * replay_row_size(replay),
                   (written - size + index) % replay->capacity};
}

// An episode's last observation starts no transition. At most every second row is one.
ANYWHERE Place sample_settle(const Sample *sample, uint64_t key, Place picked) {
    while (replay_mark(&sample->replay, picked) == ROW_OBSERVATION_ONLY) {
        key = random_key(key, 3);
        picked = sample_pick(sample, key);
    }
    return picked;
}

typedef struct {
    float reward, discount;
    Place end;
} Return;

// A return runs until it has its steps, or meets the end of the episode or of the stream.
ANYWHERE Return sample_return(const Sample *sample, Place start) {
    const ReplayView *replay = &sample->replay;
    Return r = {0, 1, start};
    for (int k = 0; k < sample->return_steps && replay_mark(replay, r.end) != ROW_OBSERVATION_ONLY; k++) {
        r.reward += r.discount * replay_row(replay, r.end)[replay_row_size(replay) - 2];
        r.discount = replay_mark(replay, r.end) == ROW_TERMINAL_STEP ? 0 : r.discount * sample->gamma;
        r.end = replay_next(replay, r.end);
    }
    return r;
}

ANYWHERE uint64_t normal_key(uint64_t key, int64_t iteration, int member) {
    return random_key(random_key(key, (uint64_t)iteration), (uint64_t)member);
}

// The member at `index` in a subset of `wanted`. Each member in turn is taken with the chance still wanted /
// remaining, which makes all subsets equally likely.
ANYWHERE int subset_member(uint64_t key, int64_t iteration, int members, int wanted, int index) {
    key = random_key(key, (uint64_t)iteration);
    for (int m = 0, taken = 0;; m++) {
        taken += random_below(random_key(key, (uint64_t)m), members - m) < wanted - taken;
        if (taken > index) return m;
    }
}

// Over the members of a [members, rows, 1] tensor, in one row.
typedef struct {
    double mean, spread;
    int least; // the member
} Opinions;

ANYWHERE Opinions opinions_of(Tensor t, int row) {
    double sum = 0;
    double squares = 0;
    double lowest = INFINITY;
    int least = 0;
    for (int m = 0; m < t.members; m++) {
        const double x = *tensor_at(t, m, row);
        if (x < lowest) least = m;
        if (x < lowest) lowest = x;
        sum += x;
        squares += x * x;
    }
    const double mean = sum / t.members;
    return (Opinions){mean, sqrt(fabs(squares / t.members - mean * mean)), least};
}

ANYWHERE ValueScale td_scale(const TdLoss *loss) {
    return loss->output.cols == 1 ? (ValueScale){0, 1} : *loss->scale;
}

// The score that a row should have had. Doubles, since `low` may be far larger than `width`.
ANYWHERE float td_target(const TdLoss *loss, ValueScale scale, Opinions next, int member, int row) {
    const double score = loss->mean_target ? next.mean + loss->optimism * next.spread
                                           : *tensor_at(loss->next_scores, loss->first_critic + member, row);
    const double reward = *tensor_at(loss->reward, 0, row % loss->reward.rows);
    const double discount = *tensor_at(loss->discount, 0, row % loss->reward.rows);
    return (float)((reward - (1 - discount) * scale.low) / scale.width + discount * score);
}

// One row of the operation, all but its stats. Returns V.
ANYWHERE float soft_value_row(const SoftValue *v, float temperature, Opinions q, int row) {
    const int critics = v->outputs.members;
    const float value = (v->mean ? (float)q.mean : *tensor_at(v->outputs, q.least, row)) -
                        temperature * *tensor_at(v->log_density, 0, row);
    if (tensor_present(v->values)) *tensor_at(v->values, 0, row) = value;
    for (int m = 0; !tensor_present(v->values) && m < critics; m++)
        *tensor_at(v->outputs, m, row) = -v->share * (v->mean ? 1 / (float)critics : (float)(m == q.least));
    return value;
}

// A step is rate * mean / (sqrt(square) * correction + 1e-8).
typedef struct {
    float rate, correction;
} AdamRates;

ANYWHERE AdamRates adam_rates(const Adam *adam, int64_t iteration) {
    const double steps = (double)(iteration * adam->steps_per_iteration + adam->step + 1);
    const double slowing = adam->decay > 0 ? sqrt(1 + (double)iteration / (double)adam->decay) : 1;
    return (AdamRates){(float)(adam->learning_rate / (1 - pow(0.9, steps)) / slowing),
                       (float)(1 / sqrt(1 - pow(0.999, steps)))};
}

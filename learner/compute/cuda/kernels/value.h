// From a critic's output to a score and to its losses. A team holds a whole histogram in registers.
#pragma once

#include "learner/compute/cuda/kernels/attention.h"

typedef struct {
    Octet logits;  // with the prior, less the largest
    Octet chances; // of the bins
    Octet scores;  // that the bins stand for
    float total;   // of e^logits
    float score;
} Histogram;

DEVICE Histogram histogram_of(Team team, Spot at, Octet output) {
    Histogram h;
    EACH_COLUMN(i) {
        h.scores.v[i] = (float)(at.col + i - BINS_BELOW);
        h.logits.v[i] = output.v[i] - HISTOGRAM_PRIOR * fabsf(h.scores.v[i]);
    }
    const float largest = team_largest(team, largest_of(h.logits, at.left));
    const Octet weights = weights_of(h.logits, largest, 1, at.left);
    EACH_COLUMN(i) h.logits.v[i] -= largest;
    h.total = team_sum(team, total(weights));
    const float moment = team_sum(team, total(times(weights, h.scores)));
    h.chances = scaled(weights, 1 / h.total);
    h.score = moment / h.total;
    return h;
}

DEVICE void tile_score(const Task *task, Tile tile) {
    const Operands *o = &task->operands;
    const Team team = team_of(task);
    EACH_PASS(pass, team, tile) {
        const Spot at = spot_of(task, tile, team, pass);
        Octet x = load(o->first, at);
        float score = x.v[0];
        x.v[0] = o->first.cols == 1 ? o->scale : score;
        if (o->first.cols > 1) {
            const Histogram h = histogram_of(team, at, x);
            score = h.score;
            EACH_COLUMN(i) x.v[i] = o->scale * h.chances.v[i] * (h.scores.v[i] - score);
        }
        if (at.col == 0 && at.left > 0) *tensor_at(o->out, at.member, at.row) = score;
        if (o->scale != 0) store(o->first, at, x);
    }
}

// Against a Gaussian around the target. Returns the gradient.
DEVICE Octet cross_entropy(Team team, Spot at, Octet output, int bins, float target,
                           float stats[STAT_COUNT]) {
    const Histogram h = histogram_of(team, at, output);
    const float place = clamped(target, -BINS_BELOW, (float)(bins - 1 - BINS_BELOW));
    Octet wanted;
    EACH_COLUMN(i) {
        const float distance = (h.scores.v[i] - place) * (1 / HISTOGRAM_SIGMA);
        wanted.v[i] = i < at.left ? fast_exp(-0.5F * distance * distance) : 0;
    }
    const float inverse = 1 / team_sum(team, total(wanted));
    stats[STAT_CRITIC_LOSS] = logf(h.total) - team_sum(team, total(times(wanted, h.logits))) * inverse;
    stats[STAT_VALUE] = h.score;
    stats[STAT_CLIPPED_LOW] = (float)(target < place);
    stats[STAT_CLIPPED_HIGH] = (float)(target > place);
    return plus(h.chances, scaled(wanted, -inverse));
}

DEVICE void tile_td_loss(const Task *task, Tile tile) {
    const TdLoss *loss = &task->td_loss;
    const ValueScale scale = td_scale(loss);
    const Team team = team_of(task);
    EACH_PASS(pass, team, tile) {
        const Spot at = spot_of(task, tile, team, pass);
        const Fetched output = fetch(loss->output, at);
        const Opinions next = opinions_of(loss->next_scores, at.row);
        const float target = td_target(loss, scale, next, at.member, at.row);
        float stats[STAT_COUNT] = {0};
        Octet x = unpack(output);
        if (loss->output.cols > 1) {
            x = cross_entropy(team, at, x, loss->output.cols, target, stats);
        } else {
            stats[STAT_VALUE] = x.v[0];
            stats[STAT_CRITIC_LOSS] = (x.v[0] - target) * (x.v[0] - target);
            x.v[0] = 2 * (x.v[0] - target);
        }
        store(loss->output, at, scaled(x, 1 / (float)loss->output.rows));
        stats[STAT_VALUE] = (float)(scale.low + scale.width * stats[STAT_VALUE]);
        stats[STAT_SPREAD] = (float)(scale.width * next.spread);
        if (at.col == 0 && at.left > 0) store_stats(task, at.member, at.row, stats);
    }
}

// A tile is a whole column.
DEVICE void tile_dynamics_loss(const Task *task, Tile tile) {
    const Operands *o = &task->operands;
    const Tensor changes = tensor_cols(o->first, tile.col, 1);
    float squares = 0;
    for (int r = thread_index(); r < changes.rows; r += THREADS)
        squares += *tensor_at(changes, 0, r) * *tensor_at(changes, 0, r);
    const float scale = inverse_root(team_sum(whole_block(), squares) / (float)changes.rows + CHANGE_EPSILON);

    const float share = 1 / ((float)changes.rows * (float)o->first.cols);
    float loss = 0;
    for (int r = thread_index(); r < changes.rows; r += THREADS) {
        float *guess = tensor_at(o->out, tile.member, r) + tile.col;
        const float error = *guess - scale * *tensor_at(changes, 0, r);
        const float slope = clamped(error, -1, 1);
        loss += slope * (error - 0.5F * slope);
        *guess = o->scale * share * slope;
    }
    loss = team_sum(whole_block(), loss);
    if (thread_index() == 0) *tensor_at(task->stats, tile.member, tile.col) = share * loss;
}

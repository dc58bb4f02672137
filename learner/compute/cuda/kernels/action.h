// From an actor's raw output to an action, and back.
#pragma once

#include "learner/compute/cuda/kernels/matrix.h"

// e^(-2 |x|), from which both tanh and its slope follow without rounding to 0 or 1 early.
DEVICE float tanh_tail(float x) {
    return fast_exp(-2 * fabsf(x));
}

DEVICE float tanh_of(float x) {
    return copysignf(fast_divide(1 - tanh_tail(x), 1 + tanh_tail(x)), x);
}

DEVICE float tanh_slope(float x) {
    return fast_divide(4 * tanh_tail(x), (1 + tanh_tail(x)) * (1 + tanh_tail(x)));
}

DEVICE void tile_squash(const Task *task, Tile tile) {
    const Operands *o = &task->operands;
    const Team team = team_of(task);
    EACH_PASS(pass, team, tile) {
        const Spot at = spot_of(task, tile, team, pass);
        const Fetched raw = fetch(o->first, at);
        const Octet noise = load(o->second, at);
        Octet a = unpack(raw);
        EACH_COLUMN(i) a.v[i] = clamped(tanh_of(a.v[i]) + o->scale * clamped(noise.v[i], -2, 2), -1, 1);
        store(o->out, at, a);
    }
}

DEVICE void tile_squash_backward(const Task *task, Tile tile) {
    const Operands *o = &task->operands;
    const Team team = team_of(task);
    EACH_PASS(pass, team, tile) {
        const Spot at = spot_of(task, tile, team, pass);
        const Fetched gradient = fetch(o->out, at);
        Octet slope = load(o->first, at);
        EACH_COLUMN(i) slope.v[i] = tanh_slope(slope.v[i]);
        store(o->out, at, times(unpack(gradient), slope));
    }
}

// Every tile makes the sums over the scores for itself.
DEVICE void tile_saturation(const Task *task, Tile tile) {
    const Operands *o = &task->operands;
    const Tensor scores = o->second;
    float sum = 0;
    float size = 0;
    for (int r = thread_index(); r < scores.rows; r += THREADS) {
        sum += *tensor_at(scores, tile.member, r);
        size += fabsf(*tensor_at(scores, tile.member, r));
    }
    const float count = (float)o->first.rows * (float)o->first.cols;
    const float price = o->scale * team_sum(whole_block(), size) / (float)scores.rows / count;

    const Team team = team_of(task);
    float loss = tile_number(task, tile) == 0 ? -sum / (float)scores.rows : 0;
    float saturated = 0;
    EACH_PASS(pass, team, tile) {
        const Spot at = spot_of(task, tile, team, pass);
        const Fetched draw = fetch(o->out, at);
        const Octet x = load(o->first, at);
        store(o->out, at, plus(unpack(draw), scaled(x, 2 * price)));
        loss += price * total(times(x, x));
        EACH_COLUMN(i) saturated += (float)(fabsf(x.v[i]) > atanhf(SATURATED));
    }
    float stats[STAT_COUNT] = {0};
    stats[STAT_ACTOR_LOSS] = team_sum(whole_block(), loss);
    stats[STAT_SATURATED] = team_sum(whole_block(), saturated) / count;
    if (thread_index() == 0) store_stats(task, tile.member, tile_number(task, tile), stats);
}

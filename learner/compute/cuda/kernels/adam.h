#pragma once

#include "learner/compute/cuda/kernels/team.h"

// Powers of doubles are slow, so one thread makes the rates ahead of the step.
DEVICE void tile_rates(const Task *task, Tile) {
    if (thread_index() == 0) *task->adam.rates = adam_rates(&task->adam.step, *task->iteration);
}

DEVICE void tile_adam(const Task *task, Tile tile) {
    const Adam *adam = &task->adam.step;
    const AdamRates rates = *task->adam.rates;
    const Spot at = spot_of(task, tile, team_of(task), 0);
    const Fetched old[] = {fetch(adam->gradient, at), fetch(adam->mean, at), fetch(adam->square, at),
                           fetch(adam->value, at), fetch(adam->target, at)};
    Octet g = {{0}};
    for (int copy = 1; copy < adam->gradient.rows; copy++)
        g = plus(g, load(adam->gradient, in_row(at, copy)));
    g = plus(g, unpack(old[0]));
    Octet mean = unpack(old[1]);
    Octet square = unpack(old[2]);
    Octet x = unpack(old[3]);
    Octet target = unpack(old[4]);
    EACH_COLUMN(i) {
        mean.v[i] = 0.9F * mean.v[i] + 0.1F * g.v[i];
        square.v[i] = 0.999F * square.v[i] + 0.001F * g.v[i] * g.v[i];
        x.v[i] -= fast_divide(rates.rate * mean.v[i], sqrtf(square.v[i]) * rates.correction + 1e-8F);
        target.v[i] += adam->tau * (x.v[i] - target.v[i]);
    }
    store(adam->value, at, x);
    store(adam->mean, at, mean);
    store(adam->square, at, square);
    store(adam->target, at, target);
}

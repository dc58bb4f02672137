// A team is at most a warp here, and goes along its row.
#pragma once

#include "learner/compute/cuda/kernels/team.h"

// A thread's octets of a row. The first two, which are most often all, are read once.
typedef struct {
    Octet first, second;
} Held;

DEVICE Held hold(Tensor t, Spot at, Team team) {
    const Fetched first = fetch(t, at);
    const Fetched second = fetch(t, further(at, OCTET * team.size));
    return (Held){unpack(first), unpack(second)};
}

DEVICE Octet held_at(const Held *held, Tensor t, Spot at, Team team) {
    if (at.col < OCTET * team.size) return held->first;
    return at.col < 2 * OCTET * team.size ? held->second : load(t, at);
}

#define ALONG_ROW(at, start, team)                                                                           \
    ROLLED for (Spot at = start; (at).left > 0; (at) = further(at, OCTET * (team).size))

DEVICE float largest_of(Octet x, int left) {
    float largest = -INFINITY;
    EACH_COLUMN(i) if (i < left) largest = fmaxf(largest, x.v[i]);
    return largest;
}

// e^((x - largest) * scale)
DEVICE Octet weights_of(Octet x, float largest, float scale, int left) {
    EACH_COLUMN(i) x.v[i] = i < left ? fast_exp((x.v[i] - largest) * scale) : 0;
    return x;
}

DEVICE void tile_softmax(const Task *task, Tile tile) {
    const Operands *o = &task->operands;
    const Team team = team_of(task);
    EACH_PASS(pass, team, tile) {
        const Spot start = spot_of(task, tile, team, pass);
        const Held x = hold(o->first, start, team);
        float largest = -INFINITY;
        ALONG_ROW(at, start, team)
        largest = fmaxf(largest, largest_of(held_at(&x, o->first, at, team), at.left));
        largest = team_largest(team, largest);
        float sum = 0;
        ALONG_ROW(at, start, team)
        sum += total(weights_of(held_at(&x, o->first, at, team), largest, o->scale, at.left));
        const float inverse = fast_divide(1, team_sum(team, sum));
        ALONG_ROW(at, start, team)
        store(o->out, at,
              scaled(weights_of(held_at(&x, o->first, at, team), largest, o->scale, at.left), inverse));
    }
}

DEVICE void tile_softmax_backward(const Task *task, Tile tile) {
    const Operands *o = &task->operands;
    const Team team = team_of(task);
    EACH_PASS(pass, team, tile) {
        const Spot start = spot_of(task, tile, team, pass);
        const Held dy = hold(o->first, start, team);
        const Held y = hold(o->second, start, team);
        float mean = 0;
        ALONG_ROW(at, start, team)
        mean += total(times(held_at(&dy, o->first, at, team), held_at(&y, o->second, at, team)));
        mean = team_sum(team, mean);
        ALONG_ROW(at, start, team) {
            Octet dx = held_at(&dy, o->first, at, team);
            EACH_COLUMN(i) dx.v[i] = (dx.v[i] - mean) * o->scale;
            store(o->out, at, times(dx, held_at(&y, o->second, at, team)));
        }
    }
}

// A team is at most a warp here, and goes along its row.
#pragma once

#include "learner/compute/cuda/kernels/team.h"

#define ALONG_ROW(at, start, team)                                                                           \
    for (Spot at = start; (at).left > 0; (at) = further(at, OCTET * (team).size))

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
        float largest = -INFINITY;
        ALONG_ROW(at, start, team) largest = fmaxf(largest, largest_of(load(o->first, at), at.left));
        largest = team_largest(team, largest);
        float sum = 0;
        ALONG_ROW(at, start, team) sum += total(weights_of(load(o->first, at), largest, o->scale, at.left));
        const float inverse = fast_divide(1, team_sum(team, sum));
        ALONG_ROW(at, start, team)
        store(o->out, at, scaled(weights_of(load(o->first, at), largest, o->scale, at.left), inverse));
    }
}

DEVICE void tile_softmax_backward(const Task *task, Tile tile) {
    const Operands *o = &task->operands;
    const Team team = team_of(task);
    EACH_PASS(pass, team, tile) {
        const Spot start = spot_of(task, tile, team, pass);
        float mean = 0;
        ALONG_ROW(at, start, team) {
            const Fetched y = fetch(o->second, at);
            mean += total(times(load(o->first, at), unpack(y)));
        }
        mean = team_sum(team, mean);
        ALONG_ROW(at, start, team) {
            const Fetched y = fetch(o->second, at);
            Octet dy = load(o->first, at);
            EACH_COLUMN(i) dy.v[i] = (dy.v[i] - mean) * o->scale;
            store(o->out, at, times(dy, unpack(y)));
        }
    }
}

// A Gaussian actor's draws, and their value with the entropy's. A team is at most a warp here, and a thread
// takes one action at a time.
#pragma once

#include "learner/compute/cuda/kernels/action.h"

typedef struct {
    float noise, log_deviation; // the second is clamped
    bool unclamped;
    float offset; // deviation * noise
    float u;      // mean + offset
} Draw;

DEVICE Draw draw_at(const Gaussian *g, int row, int col) {
    const float *output = tensor_at(g->output, 0, row);
    Draw d;
    d.noise = tensor_at(g->noise, 0, row)[col];
    d.log_deviation = clamped(output[g->noise.cols + col], MIN_LOG_DEVIATION, MAX_LOG_DEVIATION);
    d.unclamped = d.log_deviation == output[g->noise.cols + col];
    d.offset = expf(d.log_deviation) * d.noise;
    d.u = output[col] + d.offset;
    return d;
}

DEVICE void tile_gaussian(const Task *task, Tile tile) {
    const Gaussian *g = &task->gaussian.draw;
    const float constant = (float)(log(2 * M_PI) / 2 + log(4.0));
    const Team team = team_of(task);
    EACH_PASS(pass, team, tile) {
        const int row = tile.row + pass + team.index;
        const int actions = pass + team.index < tile.rows ? g->noise.cols : 0;
        float log_density = 0;
        for (int c = team.lane; c < actions; c += team.size) {
            const Draw d = draw_at(g, row, c);
            store_one(g->action, 0, row, c, tanh_of(d.u));
            log_density += 2 * (fabsf(d.u) + logf(1 + tanh_tail(d.u))) - 0.5F * d.noise * d.noise -
                           d.log_deviation - constant;
        }
        log_density = team_sum(team, log_density);
        if (team.lane == 0 && actions > 0) *tensor_at(g->log_density, 0, row) = log_density;
    }
}

DEVICE void tile_gaussian_backward(const Task *task, Tile tile) {
    const Gaussian *g = &task->gaussian.draw;
    const GaussianGradient *gradient = &task->gaussian.gradient;
    const float price = gradient->share * expf(*gradient->log_temperature.data); // of a row's log density
    const Team team = team_of(task);
    EACH_PASS(pass, team, tile) {
        const int row = tile.row + pass + team.index;
        const int actions = pass + team.index < tile.rows ? g->noise.cols : 0;
        float saturated = 0;
        for (int c = team.lane; c < actions; c += team.size) {
            const Draw d = draw_at(g, row, c);
            float daction = 0;
            for (int m = 0; m < gradient->actions.members; m++)
                daction += tensor_at(gradient->actions, m, row)[c];
            const float du = daction * tanh_slope(d.u) + 2 * price * tanh_of(d.u);
            tensor_at(g->output, 0, row)[c] = du;
            tensor_at(g->output, 0, row)[actions + c] = d.unclamped ? du * d.offset - price : 0;
            saturated += (float)(fabsf(tanh_of(d.u)) > SATURATED);
        }
        saturated = team_sum(team, saturated);
        if (team.lane > 0 || actions == 0) continue;
        const float entropy = -*tensor_at(g->log_density, 0, row);
        float stats[STAT_COUNT] = {0};
        stats[STAT_ENTROPY] = gradient->share * entropy;
        stats[STAT_TEMPERATURE] = price;
        stats[STAT_SATURATED] = gradient->share * saturated / (float)actions;
        store_stats(task, 0, row, stats);
        tensor_at(task->stats, 0, row)[STAT_DLOG_TEMPERATURE] = price * (entropy - gradient->target_entropy);
    }
}

DEVICE void tile_soft_value(const Task *task, Tile tile) {
    const SoftValue *v = &task->soft_value;
    const float temperature = expf(*v->log_temperature.data);
    for (int row = tile.row + thread_index(); row < tile.row + tile.rows; row += THREADS) {
        const Opinions q = opinions_of(v->outputs, row);
        float stats[STAT_COUNT] = {0};
        stats[STAT_ACTOR_LOSS] = -v->share * soft_value_row(v, temperature, q, row);
        stats[STAT_SPREAD] = v->share * (float)q.spread;
        if (tensor_present(task->stats)) store_stats(task, 0, row, stats);
    }
}

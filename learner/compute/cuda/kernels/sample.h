// Random draws: batches from replay, noise, and subsets. They are the CPU's draws.
#pragma once

#include "learner/compute/cuda/kernels/team.h"

// Each of a team's threads picks the row for itself, and then takes some of its columns.
DEVICE void gather(const Sample *sample, Team team, uint64_t key, int r) {
    const ReplayView *replay = &sample->replay;
    const Place place = sample_settle(sample, key, sample_pick(sample, key));
    const float *row = replay_row(replay, place);
    for (int c = team.lane; c < replay->observations; c += team.size)
        store_one(sample->observation, 0, r, c, (row[c] - replay->mean[c]) * replay->scale[c]);
    if (!tensor_present(sample->action)) return;

    for (int c = team.lane; c < replay->actions; c += team.size)
        store_one(sample->action, 0, r, c, row[replay->observations + c]);
    const Return found = sample_return(sample, place);
    const float *next = replay_row(replay, replay_next(replay, place));
    const float *last = replay_row(replay, found.end);
    for (int c = team.lane; c < replay->observations; c += team.size) {
        store_one(sample->next_observation, 0, r, c, (last[c] - replay->mean[c]) * replay->scale[c]);
        if (tensor_present(sample->change))
            store_one(sample->change, 0, r, c, (next[c] - row[c]) * replay->scale[c]);
    }
    if (team.lane > 0) return;
    *tensor_at(sample->reward, 0, r) = found.reward;
    *tensor_at(sample->discount, 0, r) = found.discount;
}

DEVICE void tile_sample(const Task *task, Tile tile) {
    const Team team = team_of(task);
    for (int r = tile.row + team.index; r < tile.row + tile.rows; r += team.count)
        gather(&task->sample, team, sample_key(&task->sample, *task->iteration, r), r);
}

// Of a tensor with one row. A thread makes one pair.
DEVICE void tile_normal(const Task *task, Tile tile) {
    const Operands *o = &task->operands;
    const int first = tile.col + 2 * thread_index();
    random_normals_from(normal_key(o->key, *task->iteration, o->first_member + tile.member),
                        tensor_at(o->out, tile.member, 0), first, least(first + 2, o->out.cols));
}

DEVICE void tile_subset(const Task *task, Tile tile) {
    const Operands *o = &task->operands;
    const int chosen = subset_member(o->key, *task->iteration, o->first.members, o->out.members, tile.member);
    const Team team = team_of(task);
    EACH_PASS(pass, team, tile) {
        const Spot at = spot_of(task, tile, team, pass);
        store(o->out, at, load(o->first, (Spot){chosen, at.row, at.col, at.left}));
    }
}

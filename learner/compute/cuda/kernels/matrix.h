// Copies, sums and transposes.
#pragma once

#include "learner/compute/cuda/kernels/team.h"

enum { TRANSPOSE_BYTES = sizeof(float) * TRANSPOSE_SIDE * (TRANSPOSE_SIDE + 1) };

// The sum of a fold's terms `first`, first + step and so on.
DEVICE Octet fold_terms(const Fold *fold, Spot at, int first, int step) {
    Octet sum = {{0}};
    for (int k = first; k < fold->count; k += 2 * step) {
        const Fetched one = fetch(tensor_shift(fold->from, k * fold->stride), at);
        if (k + step < fold->count)
            sum = plus(sum, load(tensor_shift(fold->from, (k + step) * fold->stride), at));
        sum = plus(sum, unpack(one));
    }
    return sum;
}

// A fold of few terms: a team adds them all for its row.
DEVICE void tile_combine(const Task *task, Tile tile) {
    const Fold *fold = &task->folds[0];
    const Team team = team_of(task);
    EACH_PASS(pass, team, tile) {
        const Spot at = spot_of(task, tile, team, pass);
        store(fold->to, at, scaled(fold_terms(fold, at, 0, 1), fold->scale));
    }
}

// A fold of many terms: a tile is one row, and its teams share the terms. All fp32.
DEVICE void tile_reduce(const Task *task, Tile tile) {
    const Fold *fold = &task->folds[tile.group];
    const int row = tile.row - tile.group * task->tiling.rows;
    if (row >= fold->to.rows) return;
    const Team team = team_of(task);
    const int col = tile.col + OCTET * team.lane;
    column_offer(
        0, fold_terms(fold, (Spot){tile.member, row, col, fold->to.cols - col}, team.index, team.count));
    block_sync();

    const int c = thread_index();
    if (c >= least(task->tiling.tile_cols, fold->to.cols - tile.col)) return;
    float *to = tensor_at(fold->to, tile.member, row) + tile.col + c;
    *to = (fold->accumulate ? *to : 0) + fold->scale * column_sum(0, team, least(team.count, fold->count), c);
}

DEVICE void tile_transpose(const Task *task, Tile tile) {
    enum { STEP = THREADS / TRANSPOSE_SIDE, EACH = TRANSPOSE_SIDE / STEP };
    const Operands *o = &task->operands;
    float (*square)[TRANSPOSE_SIDE + 1] = (float (*)[TRANSPOSE_SIDE + 1]) shared_memory();
    const int cols = least(TRANSPOSE_SIDE, o->out.cols - tile.col);
    const int x = thread_index() % TRANSPOSE_SIDE;
    float values[EACH];
    float addends[EACH];
    for (int i = 0, y = thread_index() / TRANSPOSE_SIDE; i < EACH; i++, y += STEP) {
        const bool added = tensor_present(o->second) && y < tile.rows && x < cols;
        addends[i] = added ? load_one(o->second, tile.member, tile.row + y, tile.col + x) : 0;
        values[i] =
            y < cols && x < tile.rows ? load_one(o->first, tile.member, tile.col + y, tile.row + x) : 0;
    }
    for (int i = 0, y = thread_index() / TRANSPOSE_SIDE; i < EACH; i++, y += STEP) square[y][x] = values[i];
    block_sync();
    for (int i = 0, y = thread_index() / TRANSPOSE_SIDE; i < EACH; i++, y += STEP)
        if (y < tile.rows && x < cols)
            store_one(o->out, tile.member, tile.row + y, tile.col + x, square[x][y] + addends[i]);
}

// A tile's place among its member's.
DEVICE int tile_number(const Task *task, Tile tile) {
    return tile.band * task->tiling.col_tiles + tile.col / task->tiling.tile_cols;
}

DEVICE void tile_squares(const Task *task, Tile tile) {
    const Team team = team_of(task);
    float sum = 0;
    EACH_PASS(pass, team, tile) {
        const Octet x = load(task->operands.first, spot_of(task, tile, team, pass));
        sum += total(times(x, x));
    }
    sum = team_sum(whole_block(), sum);
    if (thread_index() == 0) *tensor_at(task->stats, tile.member, tile_number(task, tile)) = sum;
}

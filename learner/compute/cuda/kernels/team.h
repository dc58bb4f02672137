// How a block's threads share a tile, and their sums. Every sum has a fixed order, so its bits are always the
// same. All the block's threads must call these together.
#pragma once

#include "learner/compute/cuda/kernels/octet.h"

// Shared memory: a team's sums use its start, and column sums what follows.
enum { TEAM_BYTES = 64, SUMS_BYTES = TEAM_BYTES + THREADS * sizeof(Octet) };

// The threads that share a row.
typedef struct {
    int size, lane;   // and this thread's place in it
    int count, index; // of the block's teams, and of this one
} Team;

DEVICE Team team_of_size(int shift) {
    return (Team){1 << shift, thread_index() & ((1 << shift) - 1), THREADS >> shift, thread_index() >> shift};
}

DEVICE Team team_of(const Task *task) {
    return team_of_size(task->tiling.team_shift);
}

DEVICE Team whole_block(void) {
    return (Team){THREADS, thread_index(), 1, 0};
}

// The teams take a tile's rows in passes. `pass` is the first row of one, within the tile.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares its argument
#define EACH_PASS(pass, team, tile) for (int pass = 0; (pass) < (tile).rows; (pass) += (team).count)

// A team that has no row in this pass has no columns.
DEVICE Spot spot_of(const Task *task, Tile tile, Team team, int pass) {
    const int col = tile.col + OCTET * team.lane;
    const bool has_row = pass + team.index < tile.rows;
    return (Spot){tile.member, tile.row + (has_row ? pass + team.index : 0), col,
                  has_row ? task->tiling.cols - col : 0};
}

// For a row that is wider than its team.
DEVICE Spot further(Spot at, int cols) {
    at.col += cols;
    at.left -= cols;
    return at;
}

DEVICE float merged(float a, float b, bool largest) {
    return largest ? fmaxf(a, b) : a + b;
}

DEVICE float team_merge(Team team, float x, bool largest) {
    for (int mask = 1; mask < WARP; mask *= 2)
        if (mask < team.size) x = merged(x, warp_exchange(x, mask), largest);
    if (team.size <= WARP) return x;

    float *warps = (float *)shared_memory();
    if (thread_index() % WARP == 0) warps[thread_index() / WARP] = x;
    block_sync();
    warps += (thread_index() - team.lane) / WARP;
    x = warps[0];
    for (int w = 1; w < team.size / WARP; w++) x = merged(x, warps[w], largest);
    block_sync();
    return x;
}

DEVICE float team_sum(Team team, float x) {
    return team_merge(team, x, false);
}

DEVICE float team_largest(Team team, float x) {
    return team_merge(team, x, true);
}

DEVICE float *column_parts(int slot) {
    return (float *)((char *)shared_memory() + TEAM_BYTES) + (ptrdiff_t)slot * THREADS * OCTET;
}

// A sum over the teams has two halves, with a block_sync between them. Each `slot` takes SUMS_BYTES.
DEVICE void column_offer(int slot, Octet x) {
    store_chunks(column_parts(slot) + (ptrdiff_t)thread_index() * OCTET, x);
}

// Of a column within the tile, over the first `teams`.
DEVICE float column_sum(int slot, Team team, int teams, int col) {
    const float *parts = column_parts(slot) + col;
    float sum = 0;
    for (ptrdiff_t i = 0; i < teams; i++) sum += parts[i * team.size * OCTET];
    return sum;
}

// One row of Task.stats.
DEVICE void store_stats(const Task *task, int member, int row, const float stats[STAT_COUNT]) {
    float *to = tensor_at(task->stats, member, row);
    for (int i = 0; i < STAT_COUNT; i++) to[i] = stats[i];
}

// A dense layer's bias, norm and activation, in one visit to each row, and the way back through them.
//
// A thread keeps its octet in registers. A norm's row that is wider than a tile is read again for its sums.
#pragma once

#include "learner/compute/cuda/kernels/team.h"

// The thread's place in each of the row's other tiles in turn.
#define EACH_OTHER(other, task, tile, at)                                                                    \
    for (Spot other = further(at, -(tile).col); (task)->tiling.col_tiles > 1 && (other).left > 0;            \
         (other) = further(other, (task)->tiling.tile_cols))                                                 \
        if ((other).col != (at).col)

// A team with no row has no columns, wherever it looks.
DEVICE Spot row_spot(const Task *task, Tile tile, Team team, int pass) {
    Spot at = spot_of(task, tile, team, pass);
    if (pass + team.index >= tile.rows) at.left = -task->tiling.cols;
    return at;
}

// x * weight + bias + residual
DEVICE Octet affine(const Task *task, Tile tile, Spot at) {
    const Finish *f = &task->finish;
    const bool repeated = f->product.rows < f->dense.y.rows;
    const Fetched bias = fetch(f->dense.bias, in_row(at, tile.group));
    const Fetched product =
        fetch(f->product, in_row(at, at.row - (repeated ? tile.group * f->product.rows : 0)));
    if (!tensor_present(f->dense.residual)) return plus(unpack(product), unpack(bias));
    const Fetched residual = fetch(f->dense.residual, at);
    return plus(plus(unpack(product), unpack(bias)), unpack(residual));
}

DEVICE float squares_around(Octet z, float mean, int left) {
    EACH_COLUMN(i) z.v[i] = i < left ? z.v[i] - mean : 0;
    return total(times(z, z));
}

DEVICE Octet normalise(const Task *task, Tile tile, Team team, Spot at, Octet z) {
    const Dense *d = &task->finish.dense;
    const float share = fast_divide(1, (float)d->y.cols);
    float mean = 0;
    if (d->norm == NORM_LAYER) {
        float sum = total(z);
        EACH_OTHER(other, task, tile, at) sum += total(affine(task, tile, other));
        mean = team_sum(team, sum) * share;
    }
    float squares = squares_around(z, mean, at.left);
    EACH_OTHER(other, task, tile, at) squares += squares_around(affine(task, tile, other), mean, other.left);
    const float inverse = inverse_root(team_sum(team, squares) * share + NORM_EPSILON);
    if (at.col == 0 && at.left > 0 && tensor_present(d->inverse_deviation))
        *tensor_at(d->inverse_deviation, at.member, at.row) = inverse;
    EACH_COLUMN(i) z.v[i] = (z.v[i] - mean) * inverse;
    return z;
}

DEVICE void tile_finish(const Task *task, Tile tile) {
    const Dense *d = &task->finish.dense;
    const Team team = team_of(task);
    EACH_PASS(pass, team, tile) {
        const Spot at = row_spot(task, tile, team, pass);
        const Fetched gain = fetch(d->gain, in_row(at, 0));
        const Fetched shift = fetch(d->shift, in_row(at, 0));
        Octet z = affine(task, tile, at);
        if (d->norm != NORM_NONE) z = normalise(task, tile, team, at, z);
        Octet saved = z;
        if (d->norm == NORM_LAYER) z = plus(times(z, unpack(gain)), unpack(shift));
        if (d->activation == ACTIVATION_RELU) EACH_COLUMN(i) z.v[i] = z.v[i] < 0 ? 0 : z.v[i];
        if (d->activation == ACTIVATION_GELU) EACH_COLUMN(i) {
                const float x = z.v[i];
                const float phi = 0.5F + 0.5F * erff(x * (float)M_SQRT1_2);
                saved.v[i] = phi + x * fast_exp(-0.5F * x * x) * (float)(M_2_SQRTPI * M_SQRT1_2 / 2);
                z.v[i] = x * phi;
            }
        store(d->y, at, z);
        if (d->norm != NORM_NONE || d->activation == ACTIVATION_GELU) store(d->saved, at, saved);
    }
}

// An octet on its way back.
typedef struct {
    Octet saved;
    Octet dshifted; // the gradient before the activation
    Octet dnormed;  // and before the gain
} Back;

DEVICE Back back_at(const Unfinish *u, Spot at) {
    const Dense *d = &u->dense;
    const Fetched dy = fetch(u->dy, at);
    const Fetched y = fetch(d->y, at);
    const Fetched saved = fetch(d->saved, at);
    const Fetched gain = fetch(d->gain, in_row(at, 0));
    Back b = {unpack(saved), unpack(dy), {{0}}};
    if (d->activation == ACTIVATION_RELU) {
        const Octet output = unpack(y);
        EACH_COLUMN(i) b.dshifted.v[i] = output.v[i] > 0 ? b.dshifted.v[i] : 0;
    }
    if (d->activation == ACTIVATION_GELU) b.dshifted = times(b.dshifted, b.saved);
    b.dnormed = d->norm == NORM_LAYER ? times(b.dshifted, unpack(gain)) : b.dshifted;
    return b;
}

// dz = (dnormed - mean(dnormed) - normed * mean(dnormed * normed)) / deviation
DEVICE Octet unnormalise(const Task *task, Tile tile, Team team, Spot at, Back b, float inverse) {
    float sum = total(b.dnormed);
    float dot = total(times(b.dnormed, b.saved));
    EACH_OTHER(other, task, tile, at) {
        const Back more = back_at(&task->unfinish, other);
        sum += total(more.dnormed);
        dot += total(times(more.dnormed, more.saved));
    }
    const float share = fast_divide(1, (float)task->tiling.cols);
    const float mean = task->unfinish.dense.norm == NORM_LAYER ? team_sum(team, sum) * share : 0;
    dot = team_sum(team, dot) * share;
    Octet dz;
    EACH_COLUMN(i) dz.v[i] = (b.dnormed.v[i] - mean - b.saved.v[i] * dot) * inverse;
    return dz;
}

DEVICE void store_column_sums(const Task *task, Tile tile, Team team, int slot, Tensor to) {
    if (!tensor_present(to)) return;
    float *row = tensor_at(to, tile.member, tile.band) + tile.col;
    IN_DEVICE_MEMORY(row);
    // The slots start at different threads, so that narrow rows' sums are made side by side.
    const int first = (thread_index() + slot * THREADS / 2) % THREADS;
    for (int c = first; c < least(task->tiling.tile_cols, to.cols - tile.col); c += THREADS)
        row[c] = column_sum(slot, team, least(team.count, tile.rows), c);
}

DEVICE void tile_unfinish(const Task *task, Tile tile) {
    const Unfinish *u = &task->unfinish;
    const bool normed = u->dense.norm != NORM_NONE;
    const Team team = team_of(task);
    Octet dbias = {{0}};
    Octet dgain = {{0}};
    Octet dshift = {{0}};
    EACH_PASS(pass, team, tile) {
        const Spot at = row_spot(task, tile, team, pass);
        const float inverse =
            normed && at.left > 0 ? *tensor_at(u->dense.inverse_deviation, at.member, at.row) : 0;
        const Back b = back_at(u, at);
        const Octet dz = normed ? unnormalise(task, tile, team, at, b, inverse) : b.dnormed;
        store(u->dproduct, at, dz);
        store(u->dresidual, at, dz);
        dbias = plus(dbias, dz);
        dgain = plus(dgain, times(b.dshifted, b.saved));
        dshift = plus(dshift, b.dshifted);
    }
    if (!tensor_present(u->dbias) && !tensor_present(u->dgain) && !tensor_present(u->dshift)) return;
    column_offer(0, dbias);
    if (u->dense.norm == NORM_LAYER) {
        column_offer(1, dgain);
        column_offer(2, dshift);
    }
    block_sync();
    store_column_sums(task, tile, team, 0, u->dbias);
    store_column_sums(task, tile, team, 1, u->dgain);
    store_column_sums(task, tile, team, 2, u->dshift);
}

// Products that are too small or too oddly shaped for the library. They take operands in any form.
#pragma once

#include "learner/compute/cuda/kernels/team.h"

// Parts of the operands lie in shared memory as they are stored. The padding spreads their rows over its
// banks.
enum {
    WIDE_STRIDE = PRODUCT_SIDE + OCTET,
    NARROW_STRIDE = PRODUCT_ROWS + OCTET,
    PRODUCT_BYTES = sizeof(uint16_t) * PRODUCT_SIDE * (WIDE_STRIDE + NARROW_STRIDE)
};

// Where a part lies in a matrix.
typedef struct {
    int row, rows, col, cols;
} Part;

DEVICE Part stored_as(Part p, bool transposed) {
    return transposed ? (Part){p.col, p.cols, p.row, p.rows} : p;
}

// Brings a part to shared memory as bf16, with zeros up to whole squares.
DEVICE void stage(uint16_t *to, int stride, Tensor t, int member, Part p) {
    const int shift = 1 + (p.cols > 16) + (p.cols > 32) + (p.cols > 64);
    const Team team = team_of_size(shift);
    const int col = OCTET * team.lane;
    const int rows = (p.rows + 15) & ~15;
    Spot at = {member, p.row + team.index, p.col + col, p.cols - col};
    to += team.index * stride + col;
    int r = team.index;
    if (t.half) {
        t.data = nullptr;
        const uint16_t *from = t.half + tensor_offset(t, member, at.row) + at.col;
        if (whole_chunks(from, at.left) && t.row_stride % OCTET == 0)
            for (; r < p.rows;
                 r += team.count, from += team.count * t.row_stride, to += (ptrdiff_t)team.count * stride)
                copy_chunk((Chunk *)to, (const Chunk *)from);
    }
    for (; r < rows; r += team.count, to += (ptrdiff_t)team.count * stride) {
        at.row = p.row + r;
        if (r >= p.rows) at.left = 0;
        const Fetched f = fetch(t, at);
        *(Chunk *)to = f.half ? f.low : as_bf16(unpack(f));
    }
}

// Where warp_multiply's sum[i] belongs, within the part.
DEVICE int sum_row(int i) {
    return thread_index() % WARP / 4 + 8 * (i / 2 % 2);
}

DEVICE int sum_col(int i) {
    return thread_index() / WARP * 16 + thread_index() % 4 * 2 + i % 2 + 8 * (i / 4);
}

// What the product is added to.
DEVICE Octet first_sums(const Product *p, int member, Part out) {
    Octet sum = {{0}};
    if (p->flags & ACCUMULATE) {
        const float *old = tensor_at(p->out, member, out.row) + out.col;
        IN_DEVICE_MEMORY(old);
        EACH_COLUMN(i)
        if (sum_row(i) < out.rows && sum_col(i) < out.cols)
            sum.v[i] = old[sum_row(i) * p->out.row_stride + sum_col(i)];
    } else if (tensor_present(p->bias)) {
        const float *bias = tensor_at(p->bias, member, 0) + out.col;
        IN_DEVICE_MEMORY(bias);
        EACH_COLUMN(i) if (sum_col(i) < out.cols) sum.v[i] = bias[sum_col(i)];
    }
    return sum;
}

// Two neighbours, or only the first. `paired` says that they are aligned for one store.
DEVICE void store_pair(Tensor t, ptrdiff_t at, float first, float second, bool both, bool paired) {
    typedef struct {
        float v[2];
    } __attribute__((aligned(8), may_alias)) Pair;
    if (t.data) {
        float *to = t.data + at;
        IN_DEVICE_MEMORY(to);
        if (paired) *(Pair *)to = (Pair){{first, second}};
        if (!paired) to[0] = first;
        if (!paired && both) to[1] = second;
    }
    if (t.half) {
        uint16_t *to = t.half + at;
        IN_DEVICE_MEMORY(to);
        const uint32_t pair = pack_bf16(first, second);
        if (paired) *(uint32_t *)to = pair;
        if (!paired) to[0] = (uint16_t)pair;
        if (!paired && both) to[1] = (uint16_t)(pair >> 16);
    }
}

DEVICE void store_sums(const Product *p, int member, Part out, Octet sum) {
    if (p->relu) EACH_COLUMN(i) sum.v[i] = sum.v[i] < 0 ? 0 : sum.v[i];
    const Tensor t = tensor_shift(p->out, tensor_offset(p->out, member, out.row) + out.col);
    const bool paired =
        (t.row_stride | out.cols) % 2 == 0 && (uintptr_t)t.data % 8 == 0 && (uintptr_t)t.half % 4 == 0;
    for (int i = 0; i < OCTET; i += 2)
        if (sum_row(i) < out.rows && sum_col(i) < out.cols)
            store_pair(t, sum_row(i) * t.row_stride + sum_col(i), sum.v[i], sum.v[i + 1],
                       sum_col(i + 1) < out.cols, paired);
}

// Up to PRODUCT_ROWS x PRODUCT_SIDE of the result, on the tensor cores. Each warp takes 16 columns.
DEVICE void multiply_part(const Product *p, int member, Part out) {
    const bool a_turned = p->flags & TRANSPOSE_A;
    const bool b_turned = p->flags & TRANSPOSE_B;
    const int a_stride = a_turned ? NARROW_STRIDE : WIDE_STRIDE;
    uint16_t *b = (uint16_t *)shared_memory();
    uint16_t *a = b + (ptrdiff_t)PRODUCT_SIDE * WIDE_STRIDE;
    const int col = thread_index() / WARP * 16;
    const Octet start = first_sums(p, member, out);
    Octet sum = {{0}};
    for (int first = 0; first < product_depth(p); first += PRODUCT_SIDE) {
        const int depth = least(PRODUCT_SIDE, product_depth(p) - first);
        if (first > 0) block_sync();
        stage(b, WIDE_STRIDE, p->b, member, stored_as((Part){first, depth, out.col, out.cols}, b_turned));
        stage(a, a_stride, p->a, member, stored_as((Part){out.row, out.rows, first, depth}, a_turned));
        copies_wait();
        block_sync();
        for (int k = 0; col < out.cols && k < depth; k += 16)
            warp_multiply(sum.v, (Square){a + (a_turned ? k * a_stride : k), a_stride, a_turned},
                          (Square){b + (b_turned ? col * WIDE_STRIDE + k : k * WIDE_STRIDE + col),
                                   WIDE_STRIDE, b_turned});
    }
    if (col < out.cols) store_sums(p, member, out, plus(start, sum));
}

DEVICE void tile_product(const Task *task, Tile tile) {
    const int cols = least(task->tiling.tile_cols, task->tiling.cols - tile.col);
    for (int r = 0; r < tile.rows; r += PRODUCT_ROWS)
        for (int c = 0; c < cols; c += PRODUCT_SIDE) {
            if (r + c > 0) block_sync();
            multiply_part(&task->product, tile.member,
                          (Part){tile.row + r, least(PRODUCT_ROWS, tile.rows - r), tile.col + c,
                                 least(PRODUCT_SIDE, cols - c)});
        }
}

// In fp32, where the library has no kernel.
DEVICE void tile_exact_product(const Task *task, Tile tile) {
    const Product *p = &task->product;
    const int cols = least(task->tiling.tile_cols, task->tiling.cols - tile.col);
    const ptrdiff_t a_step = p->flags & TRANSPOSE_A ? p->a.row_stride : 1;
    const ptrdiff_t b_step = p->flags & TRANSPOSE_B ? 1 : p->b.row_stride;
    for (int i = thread_index(); i < tile.rows * cols; i += THREADS) {
        const int row = tile.row + i / cols;
        const int col = tile.col + i % cols;
        const float *a = p->flags & TRANSPOSE_A ? tensor_at(p->a, tile.member, 0) + row
                                                : tensor_at(p->a, tile.member, row);
        const float *b = p->flags & TRANSPOSE_B ? tensor_at(p->b, tile.member, col)
                                                : tensor_at(p->b, tile.member, 0) + col;
        float *out = tensor_at(p->out, tile.member, row) + col;
        float sum = 0;
        for (int k = 0; k < product_depth(p); k++) sum += a[k * a_step] * b[k * b_step];
        if (p->flags & ACCUMULATE) sum += *out;
        if (tensor_present(p->bias)) sum += tensor_at(p->bias, tile.member, 0)[col];
        *out = p->relu && sum < 0 ? 0 : sum;
    }
}

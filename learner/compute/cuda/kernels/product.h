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

// A thread's share in bringing a part to shared memory: as bf16, with zeros up to whole squares.
typedef struct {
    Tensor from; // in one form
    Spot at;
    int rows; // of the part, from at.row on
    int step; // from one of the thread's rows to the next
    int padded_rows;
    uint16_t *to;
    int stride;
} Share;

DEVICE Share share_of(uint16_t *to, int stride, Tensor t, int member, Part p) {
    const Team team = team_of_size(1 + (p.cols > 16) + (p.cols > 32) + (p.cols > 64));
    const int col = OCTET * team.lane;
    if (t.half) t.data = nullptr;
    return (Share){t,
                   {member, p.row + team.index, p.col + col, p.cols - col, false},
                   p.rows - team.index,
                   team.count,
                   ((p.rows + 15) & ~15) - team.index,
                   to + (team.index * stride + col),
                   stride};
}

DEVICE Fetched fetch_row(const Share *s, int row) {
    Spot at = in_row(s->at, s->at.row + row);
    if (row >= s->rows) at.left = 0;
    return fetch(s->from, at);
}

DEVICE void put_row(const Share *s, int row, Fetched f) {
    if (row < s->padded_rows)
        *(Chunk *)(s->to + (ptrdiff_t)(row * s->stride)) = f.half ? f.low : as_bf16(unpack(f));
}

// Whether copy_rows can do the work.
DEVICE bool in_chunks(Tensor t) {
    return t.half &&
           ((uintptr_t)t.half / sizeof *t.half | (uintptr_t)(t.row_stride | t.member_stride)) % OCTET == 0;
}

DEVICE void copy_rows(const Share *s) {
    const uint16_t *from = s->from.half + tensor_offset(s->from, s->at.member, s->at.row) + s->at.col;
    const int bytes = s->at.left > 0 ? least(s->at.left, OCTET) * (int)sizeof *from : 0;
    uint16_t *to = s->to;
    ROLLED for (int row = 0; row < s->padded_rows; row += s->step) {
        copy_chunk((Chunk *)to, (const Chunk *)from, row < s->rows ? bytes : 0);
        from += s->step * s->from.row_stride;
        to += (ptrdiff_t)(s->step * s->stride);
    }
}

// All that can be is on its way before any is waited for. A thread has one row of a at most.
DEVICE void stage(const Share *a, const Share *b) {
    const bool copy_a = in_chunks(a->from);
    const bool copy_b = in_chunks(b->from);
    Fetched of_a = {{{0}}, {{0}}, true};
    if (copy_b) copy_rows(b);
    if (copy_a) copy_rows(a);
    if (!copy_a) of_a = fetch_row(a, 0);
    ROLLED for (int row = 0; !copy_b && row < b->padded_rows; row += 2 * b->step) {
        const Fetched first = fetch_row(b, row);
        const Fetched second = fetch_row(b, row + b->step);
        put_row(b, row, first);
        put_row(b, row + b->step, second);
    }
    if (!copy_a) put_row(a, 0, of_a);
    copies_wait();
    block_sync();
}

// Where warp_multiply's sum[i] belongs, within the part.
DEVICE int sum_row(int i) {
    return thread_index() % WARP / 4 + 8 * (i / 2 % 2);
}

DEVICE int sum_col(int i) {
    return thread_index() / WARP * 16 + thread_index() % 4 * 2 + i % 2 + 8 * (i / 4);
}

DEVICE bool within(Part out, int i) {
    return sum_row(i) < out.rows && sum_col(i) < out.cols;
}

// From the place of sum[0].
DEVICE int sum_offset(int i, int stride) {
    return i / 2 % 2 * 8 * stride + i % 2 + 8 * (i / 4);
}

// What the product is added to. A bias has the same row for all.
DEVICE Octet first_sums(const Product *p, int member, Part out) {
    Octet sum = {{0}};
    const bool onto = p->flags & ACCUMULATE;
    if (!onto && !tensor_present(p->bias)) return sum;
    const float *first = tensor_at(*(onto ? &p->out : &p->bias), member, onto ? out.row + sum_row(0) : 0) +
                         out.col + sum_col(0);
    IN_DEVICE_MEMORY(first);
    EACH_COLUMN(i) if (within(out, i)) sum.v[i] = first[sum_offset(i, onto ? (int)p->out.row_stride : 0)];
    return sum;
}

DEVICE void store_sums(const Product *p, int member, Part out, Octet sum) {
    typedef struct {
        float v[2];
    } __attribute__((aligned(8), may_alias)) Pair;
    if (p->relu) EACH_COLUMN(i) sum.v[i] = sum.v[i] < 0 ? 0 : sum.v[i];
    const ptrdiff_t offset = tensor_offset(p->out, member, out.row + sum_row(0)) + out.col + sum_col(0);
    const int stride = (int)p->out.row_stride;
    const bool even = (stride | out.cols) % 2 == 0;
    if (p->out.data) {
        float *to = p->out.data + offset;
        IN_DEVICE_MEMORY(to);
        if (even && (uintptr_t)to % sizeof(Pair) == 0) {
            for (int i = 0; i < OCTET; i += 2)
                if (within(out, i)) *(Pair *)(to + sum_offset(i, stride)) = (Pair){{sum.v[i], sum.v[i + 1]}};
        } else {
            EACH_COLUMN(i) if (within(out, i)) to[sum_offset(i, stride)] = sum.v[i];
        }
    }
    if (p->out.half) {
        uint16_t *to = p->out.half + offset;
        IN_DEVICE_MEMORY(to);
        const Chunk c = as_bf16(sum);
        if (even && (uintptr_t)to % sizeof c.word[0] == 0) {
            for (int i = 0; i < OCTET; i += 2)
                if (within(out, i)) *(uint32_t *)(to + sum_offset(i, stride)) = c.word[i / 2];
        } else {
            EACH_COLUMN(i)
            if (within(out, i)) to[sum_offset(i, stride)] = (uint16_t)(c.word[i / 2] >> 16 * (i % 2));
        }
    }
}

DEVICE uint16_t *staged_b(void) {
    return (uint16_t *)shared_memory();
}

DEVICE uint16_t *staged_a(void) {
    return staged_b() + (ptrdiff_t)PRODUCT_SIDE * WIDE_STRIDE;
}

DEVICE int stride_of_a(bool turned) {
    return turned ? NARROW_STRIDE : WIDE_STRIDE;
}

// Each warp takes 16 columns.
DEVICE void multiply_staged(Octet *sum, int depth, bool a_turned, bool b_turned) {
    const int col = thread_index() / WARP * 16;
    const int a_stride = stride_of_a(a_turned);
    for (int k = 0; k < PRODUCT_SIDE && k < depth; k += 16)
        warp_multiply(sum->v, (Square){staged_a() + (a_turned ? k * a_stride : k), a_stride, a_turned},
                      (Square){staged_b() + (b_turned ? col * WIDE_STRIDE + k : k * WIDE_STRIDE + col),
                               WIDE_STRIDE, b_turned});
}

// Up to PRODUCT_ROWS x PRODUCT_SIDE of the result, on the tensor cores.
DEVICE void multiply_part(const Product *p, int member, Part out) {
    const bool a_turned = p->flags & TRANSPOSE_A;
    const bool b_turned = p->flags & TRANSPOSE_B;
    const bool has_columns = thread_index() / WARP * 16 < out.cols;
    const Octet start = first_sums(p, member, out);
    Octet sum = {{0}};
    ROLLED for (int first = 0; first < product_depth(p); first += PRODUCT_SIDE) {
        const int depth = least(PRODUCT_SIDE, product_depth(p) - first);
        const Share a = share_of(staged_a(), stride_of_a(a_turned), p->a, member,
                                 stored_as((Part){out.row, out.rows, first, depth}, a_turned));
        const Share b = share_of(staged_b(), WIDE_STRIDE, p->b, member,
                                 stored_as((Part){first, depth, out.col, out.cols}, b_turned));
        if (first > 0) block_sync();
        stage(&a, &b);
        if (!has_columns) continue;
        // With constants, each case has a loop without branches.
        if (!a_turned && !b_turned)
            multiply_staged(&sum, depth, false, false);
        else if (!a_turned)
            multiply_staged(&sum, depth, false, true);
        else if (!b_turned)
            multiply_staged(&sum, depth, true, false);
        else
            multiply_staged(&sum, depth, true, true);
    }
    if (has_columns) store_sums(p, member, out, plus(start, sum));
}

DEVICE void tile_product(const Task *task, Tile tile) {
    const int cols = least(task->tiling.tile_cols, task->tiling.cols - tile.col);
    ROLLED for (int c = 0; c < cols; c += PRODUCT_SIDE) {
        if (c > 0) block_sync();
        multiply_part(&task->product, tile.member,
                      (Part){tile.row, tile.rows, tile.col + c, least(PRODUCT_SIDE, cols - c)});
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

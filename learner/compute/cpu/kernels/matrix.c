// Copies, sums, transposes and products.
#include "learner/compute/cpu/kernels/kernels.h"
#include "learner/compute/cpu/products.h"

void ISA(copy)(Lane *, Tensor to, Tensor from) {
    for (int m = 0; m < to.members; m++)
        for (int r = 0; r < to.rows; r++) {
            const Row target = row_of(to, m, r);
            const Row source = row_of(from, m, r);
            for (int c = 0, left = to.cols; left > 0; c += WIDTH, left -= WIDTH)
                row_store(target, c, left, tensor_present(from) ? row_load(source, c, left) : splat(0));
        }
}

void ISA(sum)(Lane *, Tensor to, Tensor from, float scale) {
    for (int r = 0; r < to.rows; r++)
        for (int c = 0, left = to.cols; left > 0; c += WIDTH, left -= WIDTH) {
            Vec total = {0};
            for (int m = 0; m < from.members; m++) total += row_load(row_of(from, m, r), c, left);
            row_store(row_of(to, 0, r), c, left, total * scale);
        }
}

// Transposes a square of vectors. Each pass interleaves its two halves, which rotates the bits of an
// element's (row, column) address by one.
INLINE void transpose_tile(Vec tile[WIDTH]) {
#pragma GCC unroll 4
    for (int size = 1; size < WIDTH; size *= 2) {
        Vec next[WIDTH];
#pragma GCC unroll 8
        for (ptrdiff_t i = 0; i < WIDTH / 2; i++) interleave(tile[i], tile[i + WIDTH / 2], &next[2 * i]);
#pragma GCC unroll 16
        for (int i = 0; i < WIDTH; i++) tile[i] = next[i];
    }
}

void ISA(transpose)(Lane *, Tensor to, Tensor from, Tensor addend) {
    for (int m = 0; m < to.members; m++)
        for (int r = 0; r < to.rows; r += WIDTH)
            for (int c = 0, left = to.cols; left > 0; c += WIDTH, left -= WIDTH) {
                Vec tile[WIDTH];
                for (int i = 0; i < WIDTH; i++)
                    tile[i] = i < left ? row_load(row_of(from, m, c + i), r, to.rows - r) : splat(0);
                transpose_tile(tile);
                for (int i = 0; i < WIDTH && r + i < to.rows; i++) {
                    if (tensor_present(addend)) tile[i] += row_load(row_of(addend, m, r + i), c, left);
                    row_store(row_of(to, m, r + i), c, left, tile[i]);
                }
            }
}

void ISA(add_squares)(Lane *, Tensor total, Tensor x) {
    for (int m = 0; m < x.members; m++) {
        Vec squares = {0};
        for (int r = 0; r < x.rows; r++)
            for (int c = 0, left = x.cols; left > 0; c += WIDTH, left -= WIDTH) {
                const Vec value = row_load(row_of(x, m, r), c, left);
                squares += value * value;
            }
        *row_of(total, m, 0).data += sum_of(squares);
    }
}

static Tensor as_half(Lane *lane, ScratchKind kind, Tensor x) {
    if (x.half) return x;
    const Tensor half = lane_matrix(lane, kind, x.rows, x.cols, true);
    ISA(copy)(lane, half, x);
    return half;
}

// To add onto rows that lie far apart, oneDNN has only its slow reference code.
static void product_in_halves(Lane *lane, Tensor out, Tensor a, Tensor b, int flags) {
    const bool apart = flags & ACCUMULATE && out.rows > 1 && out.row_stride > 2 * (ptrdiff_t)out.cols;
    const Tensor packed = apart ? lane_matrix(lane, SCRATCH_OUT, out.rows, out.cols, false) : out;
    if (apart) ISA(copy)(lane, packed, out);
    product_bf16(lane, packed, as_half(lane, SCRATCH_A, a), as_half(lane, SCRATCH_B, b), flags);
    if (apart) ISA(copy)(lane, out, packed);
}

void ISA(product)(Lane *lane, Tensor out, Tensor a, Tensor b, int flags) {
    // A thin product costs as much to convert as to do, so it stays in fp32 if it can.
    enum { THIN = 16 };
    const int depth = flags & TRANSPOSE_A ? a.rows : a.cols;
    const bool thin = out.rows < THIN || out.cols < THIN || depth < THIN;
    const bool fp32 = !lane->products || (thin && a.data && b.data && out.data);

    for (int m = 0; m < out.members && !lane->failure; m++) {
        const Tensor result = tensor_member(out, m);
        if (fp32)
            product_fp32(result, tensor_member(a, m), tensor_member(b, m), flags);
        else
            product_in_halves(lane, result, tensor_member(a, m), tensor_member(b, m), flags);
        if (result.data && result.half) ISA(copy)(lane, result, result);
    }
}

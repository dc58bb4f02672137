// A dense layer: the library's product, then bias, norm and activation in one visit to each row.
//
// The row functions are written once, for any layer. The callers pass the commonest cases as constants, so
// that the compiler makes loops for them with no tests inside.
#include "learner/compute/cpu/kernels/kernels.h"

typedef struct {
    Norm norm;
    Activation activation;
    bool plain; // whole vectors, a bias, no residual, and y and saved in the precision's own form alone
    bool half;  // that form
} Kind;

INLINE int remaining(Kind kind, int cols, int col) {
    return kind.plain ? WIDTH : cols - col;
}

// As row_load and row_store, for y, saved and the gradient for the product.
INLINE Vec fetch(Kind kind, Row row, int col, int left) {
    if (kind.plain && kind.half) row.data = nullptr;
    return kind.plain && !kind.half ? load(row.data + col, left) : row_load(row, col, left);
}

INLINE void put(Kind kind, Row row, int col, int left, Vec x) {
    if (kind.plain && kind.half) row.data = nullptr;
    if (kind.plain && !kind.half) row.half = nullptr;
    row_store(row, col, left, x);
}

static Kind kind_of(const Dense *d) {
    const bool half = !d->y.data;
    const bool one_form = (half || !d->y.half) && (!tensor_present(d->saved) || half == !d->saved.data);
    const bool plain =
        d->y.cols % WIDTH == 0 && one_form && tensor_present(d->bias) && !tensor_present(d->residual);
    return (Kind){d->norm, d->activation, plain, half};
}

// Calls `function` with `kind` as a constant, if it is a common one.
#define SPECIALISE(function, kind, ...)                                                                      \
    do {                                                                                                     \
        const bool relu = (kind).plain && (kind).activation == ACTIVATION_RELU;                              \
        const bool bf16 = HAS_BF16 && (kind).half;                                                           \
        if (relu && (kind).norm == NORM_LAYER && bf16)                                                       \
            function((Kind){NORM_LAYER, ACTIVATION_RELU, true, true}, __VA_ARGS__);                          \
        else if (relu && (kind).norm == NORM_LAYER)                                                          \
            function((Kind){NORM_LAYER, ACTIVATION_RELU, true, false}, __VA_ARGS__);                         \
        else if (relu && (kind).norm == NORM_RMS && bf16)                                                    \
            function((Kind){NORM_RMS, ACTIVATION_RELU, true, true}, __VA_ARGS__);                            \
        else if (relu && (kind).norm == NORM_RMS)                                                            \
            function((Kind){NORM_RMS, ACTIVATION_RELU, true, false}, __VA_ARGS__);                           \
        else if (relu && bf16)                                                                               \
            function((Kind){NORM_NONE, ACTIVATION_RELU, true, true}, __VA_ARGS__);                           \
        else if (relu)                                                                                       \
            function((Kind){NORM_NONE, ACTIVATION_RELU, true, false}, __VA_ARGS__);                          \
        else                                                                                                 \
            function((Kind){(kind).norm, (kind).activation, false, false}, __VA_ARGS__);                     \
    } while (0)

// One member's rows in one group, as a layer of their own.
static Dense part_of(const Dense *d, int member, int group, int rows) {
    return (Dense){.norm = d->norm,
                   .activation = d->activation,
                   .bias = tensor_rows(tensor_member(d->bias, member), group, 1),
                   .gain = tensor_member(d->gain, member),
                   .shift = tensor_member(d->shift, member),
                   .residual = tensor_rows(tensor_member(d->residual, member), group * rows, rows),
                   .y = tensor_rows(tensor_member(d->y, member), group * rows, rows),
                   .saved = tensor_rows(tensor_member(d->saved, member), group * rows, rows),
                   .inverse_deviation =
                       tensor_rows(tensor_member(d->inverse_deviation, member), group * rows, rows)};
}

static int group_count(const Dense *d) {
    return tensor_present(d->bias) ? d->bias.rows : 1;
}

// x * weight + bias + residual
INLINE Vec affine(Kind kind, const Dense *d, const float *product, int r, int c, int left) {
    Vec z = load(product + c, left);
    if (kind.plain || d->bias.data) z += load(d->bias.data + c, left);
    if (!kind.plain && d->residual.data) z += load(row_of(d->residual, 0, r).data + c, left);
    return z;
}

// The mean and 1 / deviation of up to WIDTH rows, each row's in its own element.
INLINE void moments(Kind kind, const Dense *d, Tensor product, int first_row, int rows, Vec *mean,
                    Vec *inverse) {
    const int cols = d->y.cols;
    Vec sums[WIDTH];
    *mean = splat(0);
    if (kind.norm == NORM_LAYER) {
        for (int i = 0; i < WIDTH; i++) {
            Vec sum = {0};
            for (int c = 0; i < rows && c < cols; c += WIDTH)
                sum += affine(kind, d, product.data + (ptrdiff_t)(first_row + i) * cols, first_row + i, c,
                              remaining(kind, cols, c));
            sums[i] = sum;
        }
        *mean = sums_of(sums) / (float)cols;
    }
    for (int i = 0; i < WIDTH; i++) {
        Vec sum = {0};
        for (int c = 0; i < rows && c < cols; c += WIDTH) {
            const int left = remaining(kind, cols, c);
            Vec z = affine(kind, d, product.data + (ptrdiff_t)(first_row + i) * cols, first_row + i, c, left);
            if (kind.norm == NORM_LAYER) z = within(left, z - (*mean)[i], 0);
            sum += z * z;
        }
        sums[i] = sum;
    }
    *inverse = 1 / vec_sqrt(sums_of(sums) / (float)cols + NORM_EPSILON);
}

INLINE void finish_row(Kind kind, const Dense *d, const float *product, int r, float mean, float inverse) {
    const int cols = d->y.cols;
    const Row y = row_of(d->y, 0, r);
    const Row saved = row_of(d->saved, 0, r);
    for (int c = 0; c < cols; c += WIDTH) {
        const int left = remaining(kind, cols, c);
        Vec z = affine(kind, d, product, r, c, left);
        if (kind.norm != NORM_NONE) {
            z = kind.norm == NORM_LAYER ? (z - mean) * inverse : z * inverse;
            put(kind, saved, c, left, z);
        }
        if (kind.norm == NORM_LAYER) z = z * load(d->gain.data + c, left) + load(d->shift.data + c, left);
        if (kind.activation == ACTIVATION_RELU) z = vec_max(splat(0), z);
        if (kind.activation == ACTIVATION_GELU) {
            Vec slope;
            z = vec_gelu(z, &slope);
            put(kind, saved, c, left, slope);
        }
        put(kind, y, c, left, z);
    }
}

INLINE void finish(Kind kind, Dense d, Tensor product) {
    for (int r = 0, left = d.y.rows; left > 0; r += WIDTH, left -= WIDTH) {
        const int rows = left < WIDTH ? left : WIDTH;
        Vec mean = {0};
        Vec inverse = {0};
        if (kind.norm != NORM_NONE) moments(kind, &d, product, r, rows, &mean, &inverse);
        if (d.inverse_deviation.data) store(d.inverse_deviation.data + r, left, inverse);
        for (int i = 0; i < rows; i++)
            finish_row(kind, &d, product.data + (ptrdiff_t)(r + i) * d.y.cols, r + i, mean[i], inverse[i]);
    }
}

void ISA(dense)(Lane *lane, const Dense *dense) {
    const Tensor product = lane_matrix(lane, SCRATCH_LAYER, dense->x.rows, dense->y.cols, false);
    const Kind kind = kind_of(dense);
    const int groups = group_count(dense);
    const int rows = dense->y.rows / groups;
    const bool repeated = dense->x.rows < dense->y.rows;
    for (int m = 0; m < dense->y.members && !lane->failure; m++) {
        ISA(product)(lane, product, tensor_member(dense->x, m), tensor_member(dense->weight, m),
                     PRODUCT_PLAIN);
        for (int g = 0; g < groups; g++)
            SPECIALISE(finish, kind, part_of(dense, m, g, rows),
                       tensor_rows(product, repeated ? 0 : g * rows, rows));
    }
}

// The gradients of one part of a layer. Those for the parameters are added to.
typedef struct {
    Tensor y, product, residual;
    float *bias, *gain, *shift;
    float *normed; // [WIDTH, cols] of scratch: the gradient for the norm's result
    bool accumulate_product;
} PartGradient;

// Back through the activation, gain and shift. It returns the two sums that the norm's gradient needs.
INLINE void unfinish_row(Kind kind, const Dense *d, const PartGradient *g, int r, float *normed, Vec *sum,
                         Vec *dot) {
    const int cols = d->y.cols;
    const Row dy = row_of(g->y, 0, r);
    const Row y = row_of(d->y, 0, r);
    const Row saved = row_of(d->saved, 0, r);
    Vec row_sum = {0};
    Vec row_dot = {0};
    for (int c = 0; c < cols; c += WIDTH) {
        const int left = remaining(kind, cols, c);
        Vec dz = kind.plain ? load(dy.data + c, left) : row_load(dy, c, left);
        if (kind.activation == ACTIVATION_RELU) dz = where_positive(fetch(kind, y, c, left), dz);
        if (kind.activation == ACTIVATION_GELU) dz *= fetch(kind, saved, c, left);
        if (kind.norm != NORM_NONE) {
            const Vec z = fetch(kind, saved, c, left);
            if (kind.norm == NORM_LAYER) {
                if (g->gain) add_into(g->gain, c, left, dz * z);
                if (g->shift) add_into(g->shift, c, left, dz);
                dz *= load(d->gain.data + c, left);
                row_sum += dz;
            }
            row_dot += dz * z;
        }
        store(normed + c, left, dz);
    }
    *sum = row_sum;
    *dot = row_dot;
}

// Back through the norm: dz = (dnormed - mean(dnormed) - normed * mean(dnormed * normed)) / deviation.
INLINE void unnorm_row(Kind kind, const Dense *d, const PartGradient *g, int r, const float *normed,
                       float mean, float dot) {
    const int cols = d->y.cols;
    const Row saved = row_of(d->saved, 0, r);
    const Row product = row_of(g->product, 0, r);
    const float inverse = kind.norm == NORM_NONE ? 1 : d->inverse_deviation.data[r];
    for (int c = 0; c < cols; c += WIDTH) {
        const int left = remaining(kind, cols, c);
        Vec dz = load(normed + c, left);
        if (kind.norm != NORM_NONE) dz = (dz - mean - fetch(kind, saved, c, left) * dot) * inverse;
        if (g->bias) add_into(g->bias, c, left, dz);
        if (!kind.plain && g->residual.data) store(row_of(g->residual, 0, r).data + c, left, dz);
        if (!kind.plain && g->accumulate_product) dz += row_load(product, c, left);
        put(kind, product, c, left, dz);
    }
}

INLINE void unfinish(Kind kind, Dense d, PartGradient g) {
    const ptrdiff_t cols = d.y.cols;
    for (int r = 0, left = d.y.rows; left > 0; r += WIDTH, left -= WIDTH) {
        const int rows = left < WIDTH ? left : WIDTH;
        Vec sums[WIDTH];
        Vec dots[WIDTH];
        for (int i = 0; i < rows; i++)
            unfinish_row(kind, &d, &g, r + i, g.normed + i * cols, &sums[i], &dots[i]);
        for (int i = rows; i < WIDTH; i++) sums[i] = dots[i] = splat(0);
        const Vec mean = kind.norm == NORM_LAYER ? sums_of(sums) / (float)cols : splat(0);
        const Vec dot = kind.norm != NORM_NONE ? sums_of(dots) / (float)cols : splat(0);
        for (int i = 0; i < rows; i++) unnorm_row(kind, &d, &g, r + i, g.normed + i * cols, mean[i], dot[i]);
    }
}

void ISA(dense_backward)(Lane *lane, const Dense *dense, const DenseGradient *gradient) {
    const int groups = group_count(dense);
    const int rows = dense->y.rows / groups;
    const bool repeated = dense->x.rows < dense->y.rows;
    const bool half = dense->x.half && !repeated;
    const Tensor dproduct = lane_matrix(lane, SCRATCH_LAYER, dense->x.rows, dense->y.cols, half);
    float *normed = lane_matrix(lane, SCRATCH_ROW, WIDTH, dense->y.cols, false).data;
    Kind kind = kind_of(dense);
    kind.plain = kind.plain && kind.half == half && !repeated && gradient->y.data;

    ISA(copy)(lane, gradient->bias, NO_TENSOR);
    ISA(copy)(lane, gradient->gain, NO_TENSOR);
    ISA(copy)(lane, gradient->shift, NO_TENSOR);
    for (int m = 0; m < dense->y.members && !lane->failure; m++) {
        for (int g = 0; g < groups; g++) {
            const PartGradient part = {.y = tensor_rows(tensor_member(gradient->y, m), g * rows, rows),
                                       .product = tensor_rows(dproduct, repeated ? 0 : g * rows, rows),
                                       .residual =
                                           tensor_rows(tensor_member(gradient->residual, m), g * rows, rows),
                                       .bias = row_of(gradient->bias, m, g).data,
                                       .gain = row_of(gradient->gain, m, 0).data,
                                       .shift = row_of(gradient->shift, m, 0).data,
                                       .normed = normed,
                                       .accumulate_product = repeated && g > 0};
            SPECIALISE(unfinish, kind, part_of(dense, m, g, rows), part);
        }
        if (tensor_present(gradient->weight))
            ISA(product)(lane, tensor_member(gradient->weight, m), tensor_member(dense->x, m), dproduct,
                         TRANSPOSE_A);
        if (tensor_present(gradient->x)) {
            const int wanted = gradient->x.cols;
            const Tensor weight =
                tensor_rows(tensor_member(dense->weight, m), dense->x.cols - wanted, wanted);
            ISA(product)(lane, tensor_member(gradient->x, m), dproduct, weight,
                         TRANSPOSE_B | (gradient->accumulate_x ? ACCUMULATE : 0));
        }
    }
}

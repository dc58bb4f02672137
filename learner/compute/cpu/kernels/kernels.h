// What the kernels of one instruction set share. Each file in this folder is compiled once for each set, with
// ISA_NAME defined; ISA(name) keeps the copies' symbols apart.
#pragma once

#include "learner/compute/cpu/kernels/simd.h"
#include "learner/compute/cpu/lane.h"
#include "learner/compute/formulas.h"

#define ISA_PASTE(name, isa) cpu_##name##_##isa
#define ISA_EXPAND(name, isa) ISA_PASTE(name, isa)
#define ISA(name) ISA_EXPAND(name, ISA_NAME)

// One row of a tensor, in whichever forms it has.
typedef struct {
    float *data;
    uint16_t *half;
} Row;

INLINE Row row_of(Tensor t, int member, int row) {
    t = tensor_shift(t, tensor_offset(t, member, row));
    return (Row){t.data, HAS_BF16 ? t.half : nullptr};
}

INLINE Vec row_load(Row row, int col, int left) {
#ifdef __AVX512F__
    if (!row.data) return load_half(row.half + col, left);
#endif
    return load(row.data + col, left);
}

INLINE void row_store(Row row, int col, int left, Vec x) {
    if (row.data) store(row.data + col, left, x);
#ifdef __AVX512F__
    if (row.half) store_half(row.half + col, left, x);
#endif
}

// to[col...] += x
INLINE void add_into(float *to, int col, int left, Vec x) {
    store(to + col, left, load(to + col, left) + x);
}

void ISA(copy)(Lane *lane, Tensor to, Tensor from);
void ISA(sum)(Lane *lane, Tensor to, Tensor from, float scale);
void ISA(transpose)(Lane *lane, Tensor to, Tensor from, Tensor addend);
void ISA(add_squares)(Lane *lane, Tensor total, Tensor x);
void ISA(product)(Lane *lane, Tensor out, Tensor a, Tensor b, int flags);
void ISA(dense)(Lane *lane, const Dense *dense);
void ISA(dense_backward)(Lane *lane, const Dense *dense, const DenseGradient *gradient);
void ISA(softmax)(Lane *lane, Tensor y, Tensor x, float scale);
void ISA(softmax_backward)(Lane *lane, Tensor dx, Tensor dy, Tensor y, float scale);
void ISA(squash)(Lane *lane, Tensor action, Tensor raw, Tensor noise, float sigma);
void ISA(squash_backward)(Lane *lane, Tensor gradient, Tensor raw);
void ISA(saturation)(Lane *lane, Tensor draw, Tensor raw, Tensor scores, float weight, Tensor stats);
void ISA(score)(Lane *lane, Tensor scores, Tensor output, float slope);
void ISA(td_loss)(Lane *lane, const TdLoss *loss);
void ISA(dynamics_loss)(Lane *lane, Tensor predicted, Tensor changes, float weight, Tensor stats);
void ISA(gaussian)(Lane *lane, const Gaussian *gaussian);
void ISA(soft_value)(Lane *lane, const SoftValue *value);
void ISA(gaussian_backward)(Lane *lane, const Gaussian *gaussian, const GaussianGradient *gradient);
void ISA(adam)(Lane *lane, const Adam *adam);
void ISA(sample)(Lane *lane, const Sample *sample);
void ISA(normal)(Lane *lane, Tensor out, uint64_t key, int first_member);
void ISA(subset)(Lane *lane, Tensor to, Tensor from, uint64_t key);

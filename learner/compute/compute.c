#include "learner/compute/compute.h"

#include "common/memory.h"
#include "learner/compute/bf16.h"
#include "learner/compute/cpu/cpu.h"

#include <stdlib.h>

Compute *compute_new(Config *config, Error *error) {
    if (config->device == DEVICE_CUDA) {
        error_set(error, STATUS_BAD_INPUT, "device=cuda: this fac has no CUDA back end; use --device cpu");
        return NULL;
    }
    config->device = DEVICE_CPU;
    return cpu_new(config, error);
}

void compute_destroy(Compute **compute) {
    if (*compute) (*compute)->destroy(*compute);
    *compute = NULL;
}

// The same elements, with a packed matrix as one long row.
static Tensor fewest_rows(Tensor t) {
    return t.row_stride == t.cols ? tensor_reshape(t, 1, t.rows * t.cols) : t;
}

void compute_write(Compute *compute, Tensor tensor, const float *values) {
    tensor = fewest_rows(tensor);
    const size_t cols = (size_t)tensor.cols;
    uint16_t *half = memory_new(tensor.half ? cols : 0, sizeof *half);
    for (int m = 0; m < tensor.members; m++)
        for (int r = 0; r < tensor.rows; r++, values += cols) {
            const Tensor row = tensor_rows(tensor_member(tensor, m), r, 1);
            if (row.data) compute->upload(compute, row.data, values, cols * sizeof *values);
            if (!row.half) continue;
            for (size_t c = 0; c < cols; c++) half[c] = bf16_from_float(values[c]);
            compute->upload(compute, row.half, half, cols * sizeof *half);
        }
    free(half);
}

void compute_read(Compute *compute, Tensor tensor, float *values) {
    tensor = fewest_rows(tensor);
    const size_t cols = (size_t)tensor.cols;
    uint16_t *half = memory_new(tensor.data ? 0 : cols, sizeof *half);
    for (int m = 0; m < tensor.members; m++)
        for (int r = 0; r < tensor.rows; r++, values += cols) {
            const Tensor row = tensor_rows(tensor_member(tensor, m), r, 1);
            if (row.data) {
                compute->download(compute, values, row.data, cols * sizeof *values);
                continue;
            }
            compute->download(compute, half, row.half, cols * sizeof *half);
            for (size_t c = 0; c < cols; c++) values[c] = bf16_to_float(half[c]);
        }
    free(half);
}

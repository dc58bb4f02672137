#include "learner/compute/compute.h"

#include "common/memory.h"
#include "learner/compute/bf16.h"
#include "learner/compute/cpu/cpu.h"
#include "learner/compute/cuda/cuda.h"

#include <stdlib.h>

// The GPU has to be asked for, until its code has passed all its tests on a real one.
Compute *compute_new(Config *config, Error *error) {
    if (config->device == DEVICE_CUDA) return cuda_new(config, error);
    config->device = DEVICE_CPU;
    return cpu_new(config, error);
}

void compute_destroy(Compute **compute) {
    if (*compute) (*compute)->destroy(*compute);
    *compute = nullptr;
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

// Each download waits for the device, so there is one for each member, with the gaps between its rows.
void compute_read(Compute *compute, Tensor tensor, float *values) {
    if (!tensor_present(tensor)) return;
    const size_t count = (size_t)tensor_offset(tensor, 0, tensor.rows - 1) + (size_t)tensor.cols;
    const size_t size = tensor.data ? sizeof *tensor.data : sizeof *tensor.half;
    void *copy = memory_new(count, size);
    for (int m = 0; m < tensor.members; m++) {
        const Tensor member = tensor_member(tensor, m);
        compute->download(compute, copy, member.data ? (void *)member.data : member.half, count * size);
        for (ptrdiff_t r = 0; r < tensor.rows; r++)
            for (ptrdiff_t i = r * tensor.row_stride, end = i + tensor.cols; i < end; i++)
                *values++ = tensor.data ? ((float *)copy)[i] : bf16_to_float(((uint16_t *)copy)[i]);
    }
    free(copy);
}

#include "learner/compute/cpu/kernels/kernels.h"

void ISA(softmax)(Lane *, Tensor y, Tensor x, float scale) {
    for (int m = 0; m < y.members; m++)
        for (int r = 0; r < y.rows; r++) {
            float *row = row_of(x, m, r).data;
            Vec top = splat(-INFINITY);
            for (int c = 0, left = y.cols; left > 0; c += WIDTH, left -= WIDTH)
                top = vec_max(top, within(left, load(row + c, left), -INFINITY));
            const float largest = largest_of(top);
            Vec total = {0};
            for (int c = 0, left = y.cols; left > 0; c += WIDTH, left -= WIDTH) {
                const Vec e = within(left, vec_exp((load(row + c, left) - largest) * scale), 0);
                store(row + c, left, e);
                total += e;
            }
            const float inverse = 1 / sum_of(total);
            for (int c = 0, left = y.cols; left > 0; c += WIDTH, left -= WIDTH)
                row_store(row_of(y, m, r), c, left, load(row + c, left) * inverse);
        }
}

void ISA(softmax_backward)(Lane *, Tensor dx, Tensor dy, Tensor y, float scale) {
    for (int m = 0; m < y.members; m++)
        for (int r = 0; r < y.rows; r++) {
            const Row p = row_of(y, m, r);
            const Row dp = row_of(dy, m, r);
            Vec products = {0};
            for (int c = 0, left = y.cols; left > 0; c += WIDTH, left -= WIDTH)
                products += row_load(p, c, left) * row_load(dp, c, left);
            const float mean = sum_of(products);
            for (int c = 0, left = y.cols; left > 0; c += WIDTH, left -= WIDTH)
                row_store(row_of(dx, m, r), c, left,
                          row_load(p, c, left) * (row_load(dp, c, left) - mean) * scale);
        }
}

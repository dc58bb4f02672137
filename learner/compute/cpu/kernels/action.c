// From an actor's raw output to an action, and back.
#include "learner/compute/cpu/kernels/kernels.h"

void ISA(squash)(Lane *, Tensor action, Tensor raw, Tensor noise, float sigma) {
    for (int m = 0; m < action.members; m++)
        for (int r = 0; r < action.rows; r++)
            for (int c = 0, left = action.cols; left > 0; c += WIDTH, left -= WIDTH) {
                Vec a = vec_tanh(row_load(row_of(raw, m, r), c, left));
                if (tensor_present(noise))
                    a = vec_clamp(a + sigma * vec_clamp(row_load(row_of(noise, m, r), c, left), -2, 2), -1,
                                  1);
                row_store(row_of(action, m, r), c, left, a);
            }
}

// Rows of a few actions waste most of a vector, so packed matrices are taken as one long row.
static void lengthen(Tensor *a, Tensor *b) {
    if (a->row_stride != a->cols || b->row_stride != b->cols) return;
    *a = tensor_reshape(*a, 1, a->rows * a->cols);
    *b = tensor_reshape(*b, 1, b->rows * b->cols);
}

void ISA(squash_backward)(Lane *, Tensor gradient, Tensor raw) {
    lengthen(&gradient, &raw);
    for (int m = 0; m < raw.members; m++)
        for (int r = 0; r < raw.rows; r++)
            for (int c = 0, left = raw.cols; left > 0; c += WIDTH, left -= WIDTH) {
                // This is 1 - tanh^2, in a form that does not round to 0 for a saturated action.
                const Vec e = vec_exp(-2 * vec_abs(row_load(row_of(raw, m, r), c, left)));
                const Row row = row_of(gradient, m, r);
                row_store(row, c, left, row_load(row, c, left) * 4 * e / ((1 + e) * (1 + e)));
            }
}

void ISA(saturation)(Lane *, Tensor draw, Tensor raw, Tensor scores, float weight, Tensor stats) {
    lengthen(&draw, &raw);
    const float count = (float)raw.rows * (float)raw.cols;
    const float limit = atanhf(SATURATED);
    for (int m = 0; m < raw.members; m++) {
        double total = 0;
        double size = 0;
        for (int r = 0; r < scores.rows; r++) {
            total += *row_of(scores, m, r).data;
            size += fabsf(*row_of(scores, m, r).data);
        }
        const float price = weight * (float)(size / scores.rows) / count;

        Vec squares = {0};
        Vec saturated = {0};
        for (int r = 0; r < raw.rows; r++)
            for (int c = 0, left = raw.cols; left > 0; c += WIDTH, left -= WIDTH) {
                const Vec x = row_load(row_of(raw, m, r), c, left);
                squares += x * x;
                saturated += where_positive(vec_abs(x) - limit, splat(1));
                add_into(row_of(draw, m, r).data, c, left, 2 * price * x);
            }
        float *stat = row_of(stats, m, 0).data;
        stat[STAT_ACTOR_LOSS] += price * sum_of(squares) - (float)(total / scores.rows);
        stat[STAT_SATURATED] += sum_of(saturated) / count;
    }
}

#include "learner/compute/cpu/kernels/kernels.h"

void ISA(dynamics_loss)(Lane *, Tensor predicted, Tensor changes, float weight, Tensor stats) {
    const float share = 1 / ((float)changes.rows * (float)changes.cols);
    for (int c = 0, left = changes.cols; left > 0; c += WIDTH, left -= WIDTH) {
        Vec squares = {0};
        for (int r = 0; r < changes.rows; r++) {
            const Vec change = load(row_of(changes, 0, r).data + c, left);
            squares += change * change;
        }
        const Vec scale = 1 / vec_sqrt(squares / (float)changes.rows + CHANGE_EPSILON);

        for (int m = 0; m < predicted.members; m++) {
            Vec loss = {0};
            for (int r = 0; r < changes.rows; r++) {
                float *guess = row_of(predicted, m, r).data + c;
                const Vec error = load(guess, left) - scale * load(row_of(changes, 0, r).data + c, left);
                const Vec slope = vec_clamp(error, -1, 1);
                loss += slope * (error - 0.5F * slope);
                store(guess, left, weight * share * slope);
            }
            row_of(stats, m, 0).data[STAT_DYNAMICS_LOSS] += share * sum_of(loss);
        }
    }
}

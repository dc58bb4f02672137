#include "learner/compute/cpu/kernels/kernels.h"

void ISA(adam)(Lane *lane, const Adam *adam) {
    const AdamRates rates = adam_rates(adam, lane->iteration);
    const float tau = adam->tau;
    const int copies = adam->gradient.rows;
    const ptrdiff_t copy_stride = adam->gradient.row_stride;
    const bool has_target = tensor_present(adam->target);

    for (int m = 0; m < adam->value.members; m++) {
        const Row value = row_of(adam->value, m, 0);
        const Row target = row_of(adam->target, m, 0);
        const float *gradient = row_of(adam->gradient, m, 0).data;
        float *mean = row_of(adam->mean, m, 0).data;
        float *square = row_of(adam->square, m, 0).data;
        for (int c = 0, left = adam->value.cols; left > 0; c += WIDTH, left -= WIDTH) {
            Vec g = load(gradient + c, left);
            for (int copy = 1; copy < copies; copy++) g += load(gradient + copy * copy_stride + c, left);
            const Vec first_moment = 0.9F * load(mean + c, left) + 0.1F * g;
            const Vec second_moment = 0.999F * load(square + c, left) + 0.001F * g * g;
            const Vec x = load(value.data + c, left) -
                          rates.rate * first_moment / (vec_sqrt(second_moment) * rates.correction + 1e-8F);
            store(mean + c, left, first_moment);
            store(square + c, left, second_moment);
            row_store(value, c, left, x);
            if (!has_target) continue;
            const Vec old = load(target.data + c, left);
            row_store(target, c, left, old + tau * (x - old));
        }
    }
}

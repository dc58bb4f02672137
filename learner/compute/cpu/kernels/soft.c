// A Gaussian actor's draws, and their value with the entropy's.
#include "common/numbers.h"
#include "learner/compute/cpu/kernels/kernels.h"

// Some of a row's actions on their way through tanh.
typedef struct {
    Vec noise, log_deviation; // the second is clamped
    Vec offset;               // deviation * noise
    Vec size;                 // |u|, for u = mean + offset
    Vec tail;                 // e^(-2 |u|)
    Vec action;               // tanh(u)
} Draw;

INLINE Draw draw_at(const Gaussian *g, int row, int col, int left) {
    const float *output = row_of(g->output, 0, row).data;
    Draw d = {.noise = load(row_of(g->noise, 0, row).data + col, left)};
    d.log_deviation =
        vec_clamp(load(output + g->noise.cols + col, left), MIN_LOG_DEVIATION, MAX_LOG_DEVIATION);
    d.offset = vec_exp(d.log_deviation - MAX_LOG_DEVIATION) * expf(MAX_LOG_DEVIATION) * d.noise;
    const Vec u = load(output + col, left) + d.offset;
    d.size = vec_abs(u);
    d.tail = vec_exp(-2 * d.size);
    d.action = vec_signed((1 - d.tail) / (1 + d.tail), u);
    return d;
}

// tanh's slope is 4 e^(-2 |u|) / (1 + e^(-2 |u|))^2, a form whose logarithm stays finite where it saturates.
void ISA(gaussian)(Lane *, const Gaussian *g) {
    const float constant = (float)(log(2 * M_PI) / 2 + log(4));
    for (int r = 0; r < g->noise.rows; r++) {
        float log_density = 0;
        for (int c = 0, left = g->noise.cols; left > 0; c += WIDTH, left -= WIDTH) {
            const Draw d = draw_at(g, r, c, left);
            row_store(row_of(g->action, 0, r), c, left, d.action);
            float product = 1; // which saves all logarithms but one
            for (int i = 0; i < min_of(left, WIDTH); i++) product *= 1 + d.tail[i];
            const Vec terms = 2 * d.size - 0.5F * d.noise * d.noise - d.log_deviation - constant;
            log_density += sum_of(within(left, terms, 0)) + 2 * logf(product);
        }
        *row_of(g->log_density, 0, r).data = log_density;
    }
}

void ISA(gaussian_backward)(Lane *, const Gaussian *g, const GaussianGradient *gradient) {
    const float temperature = expf(*gradient->log_temperature.data);
    const float price = gradient->share * temperature; // of a row's log density
    Vec saturated = {0};
    double entropy = 0;
    for (int r = 0; r < g->noise.rows; r++) {
        float *mean = row_of(g->output, 0, r).data;
        float *log_deviation = mean + g->noise.cols;
        for (int c = 0, left = g->noise.cols; left > 0; c += WIDTH, left -= WIDTH) {
            const Draw d = draw_at(g, r, c, left);
            Vec daction = {0};
            for (int m = 0; m < gradient->actions.members; m++)
                daction += load(row_of(gradient->actions, m, r).data + c, left);
            const Vec du = daction * 4 * d.tail / ((1 + d.tail) * (1 + d.tail)) + 2 * price * d.action;
            const Ints unclamped = load(log_deviation + c, left) == d.log_deviation;
            store(mean + c, left, du);
            store(log_deviation + c, left, choose(unclamped, du * d.offset - price, splat(0)));
            saturated += where_positive(vec_abs(d.action) - SATURATED, splat(1));
        }
        entropy -= *row_of(g->log_density, 0, r).data;
    }
    const float rows = (float)g->noise.rows;
    *gradient->dlog_temperature.data = price * (float)(entropy - rows * gradient->target_entropy);
    float *stats = gradient->stats.data;
    stats[STAT_ENTROPY] += gradient->share * (float)entropy;
    stats[STAT_TEMPERATURE] += price * rows;
    stats[STAT_SATURATED] += gradient->share * sum_of(saturated) / (float)g->noise.cols;
}

void ISA(soft_value)(Lane *, const SoftValue *v) {
    const float temperature = expf(*v->log_temperature.data);
    double total = 0;
    double spread = 0;
    for (int r = 0; r < v->outputs.rows; r++) {
        const Opinions q = opinions_of(v->outputs, r);
        total += soft_value_row(v, temperature, q, r);
        spread += q.spread;
    }
    if (tensor_present(v->values)) return;
    v->stats.data[STAT_ACTOR_LOSS] -= v->share * (float)total;
    v->stats.data[STAT_SPREAD] += v->share * (float)spread;
}

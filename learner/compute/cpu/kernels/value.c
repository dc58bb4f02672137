// From a critic's output to a score and to its loss. Histograms are taken WIDTH rows at a time, so that the
// sums over each row are made together.
#include "common/numbers.h"
#include "learner/compute/cpu/kernels/kernels.h"

INLINE Vec bin_scores(int col) {
    return iota() + (float)(col - BINS_BELOW);
}

INLINE Vec logits_of(const float *output, int col, int left) {
    return within(left, load(output + col, left) - HISTOGRAM_PRIOR * vec_abs(bin_scores(col)), -1e30F);
}

// Element i is about row i.
typedef struct {
    Vec largest; // logit
    Vec total;   // of the weights
    Vec score;
} Histograms;

// Writes weights = exp(logit - largest) for up to WIDTH rows. `weights` may be the output itself.
INLINE Histograms weigh(Tensor output, Tensor weights) {
    Histograms h = {0};
    Vec totals[WIDTH] = {0};
    Vec moments[WIDTH] = {0};
    for (int i = 0; i < output.rows; i++) {
        Vec top = splat(-INFINITY);
        for (int c = 0, left = output.cols; left > 0; c += WIDTH, left -= WIDTH)
            top = vec_max(top, logits_of(row_of(output, 0, i).data, c, left));
        h.largest[i] = largest_of(top);
    }
    for (int i = 0; i < output.rows; i++)
        for (int c = 0, left = output.cols; left > 0; c += WIDTH, left -= WIDTH) {
            const Vec weight = vec_exp(logits_of(row_of(output, 0, i).data, c, left) - h.largest[i]);
            store(row_of(weights, 0, i).data + c, left, weight);
            totals[i] += weight;
            moments[i] += weight * bin_scores(c);
        }
    h.total = sums_of(totals);
    h.score = sums_of(moments) / h.total;
    return h;
}

static Tensor block_of(Tensor t, int member, int first_row) {
    return tensor_rows(tensor_member(t, member), first_row, (int)min_of(WIDTH, t.rows - first_row));
}

static void score_histograms(Tensor scores, Tensor output, Tensor weights, float slope) {
    const Histograms h = weigh(output, weights);
    const Vec scale = slope / h.total;
    for (int i = 0; i < output.rows; i++) {
        *row_of(scores, 0, i).data = h.score[i];
        for (int c = 0, left = output.cols; slope != 0 && left > 0; c += WIDTH, left -= WIDTH)
            store(row_of(output, 0, i).data + c, left,
                  load(row_of(weights, 0, i).data + c, left) * scale[i] * (bin_scores(c) - h.score[i]));
    }
}

void ISA(score)(Lane *lane, Tensor scores, Tensor output, float slope) {
    if (output.cols == 1) {
        ISA(copy)(lane, scores, output);
        for (int m = 0; slope != 0 && m < output.members; m++)
            for (int r = 0; r < output.rows; r++) *row_of(output, m, r).data = slope;
        return;
    }
    const Tensor weights = lane_matrix(lane, SCRATCH_ROW, WIDTH, output.cols, false);
    for (int m = 0; m < output.members && !lane->failure; m++)
        for (int r = 0; r < output.rows; r += WIDTH)
            score_histograms(block_of(scores, m, r), block_of(output, m, r), weights, slope);
}

static void squared_error(Tensor output, Vec targets, float share, double stats[STAT_COUNT]) {
    for (int i = 0; i < output.rows; i++) {
        float *value = row_of(output, 0, i).data;
        const float error = *value - targets[i];
        stats[STAT_VALUE] += *value;
        stats[STAT_CRITIC_LOSS] += error * error;
        *value = 2 * share * error;
    }
}

// Against a Gaussian around each target. `scratch` is [2, WIDTH, bins].
static void cross_entropy(Tensor output, Vec targets, float share, Tensor scratch, double stats[STAT_COUNT]) {
    const Tensor weights = tensor_member(scratch, 0);
    const Tensor wanted = tensor_member(scratch, 1);
    const Vec places = vec_clamp(targets, -BINS_BELOW, (float)(output.cols - 1 - BINS_BELOW));
    const Histograms h = weigh(output, weights);

    Vec totals[WIDTH] = {0};
    Vec agreements[WIDTH] = {0};
    for (int i = 0; i < output.rows; i++)
        for (int c = 0, left = output.cols; left > 0; c += WIDTH, left -= WIDTH) {
            const Vec distance = (bin_scores(c) - places[i]) * (1 / HISTOGRAM_SIGMA);
            const Vec weight = within(left, vec_exp(-0.5F * distance * distance), 0);
            store(row_of(wanted, 0, i).data + c, left, weight);
            totals[i] += weight;
            agreements[i] += weight * logits_of(row_of(output, 0, i).data, c, left);
        }
    const Vec total = sums_of(totals);
    const Vec excess = h.largest - sums_of(agreements) / total;
    const Vec scale = share / h.total;
    const Vec wanted_scale = share / total;

    double evidence = 1; // the product of the totals, which saves a logarithm a row
    for (int i = 0; i < output.rows; i++) {
        for (int c = 0, left = output.cols; left > 0; c += WIDTH, left -= WIDTH)
            store(row_of(output, 0, i).data + c, left,
                  load(row_of(weights, 0, i).data + c, left) * scale[i] -
                      load(row_of(wanted, 0, i).data + c, left) * wanted_scale[i]);
        evidence *= h.total[i];
        stats[STAT_CRITIC_LOSS] += excess[i];
        stats[STAT_VALUE] += h.score[i];
        stats[STAT_CLIPPED_LOW] += targets[i] < places[i];
        stats[STAT_CLIPPED_HIGH] += targets[i] > places[i];
    }
    stats[STAT_CRITIC_LOSS] += log(evidence);
}

void ISA(td_loss)(Lane *lane, const TdLoss *loss) {
    const Tensor output = loss->output;
    const ValueScale scale = td_scale(loss);
    const Tensor scratch = tensor_split(lane_matrix(lane, SCRATCH_ROW, 2 * WIDTH, output.cols, false), 2);
    const float share = 1 / (float)output.rows;
    for (int m = 0; m < output.members && !lane->failure; m++) {
        double stats[STAT_COUNT] = {0};
        for (int r = 0; r < output.rows; r += WIDTH) {
            const Tensor block = block_of(output, m, r);
            Vec targets = {0};
            for (int i = 0; i < block.rows; i++) {
                const Opinions next = opinions_of(loss->next_scores, r + i);
                stats[STAT_SPREAD] += scale.width * next.spread;
                targets[i] = td_target(loss, scale, next, m, r + i);
            }
            if (output.cols == 1)
                squared_error(block, targets, share, stats);
            else
                cross_entropy(block, targets, share, scratch, stats);
        }
        stats[STAT_VALUE] = scale.low * output.rows + scale.width * stats[STAT_VALUE];
        for (int i = 0; i < STAT_COUNT; i++)
            row_of(loss->stats, m, 0).data[i] += (float)(stats[i] / output.rows);
    }
}

#include "learner/value_range.h"

#include <math.h>
#include <stdlib.h>

#define HEADROOM 1.2         // times the spread of z
#define CLIPPED_ENOUGH 0.01  // of a round's targets, to widen the range
#define WIDENING 0.1         // of the range, each time
#define LEAST_RELATIVE 1e-4  // the spread's floor, against the size of z
#define LEAST_ABSOLUTE 1e-30 // and when every reward has been 0

ValueRange value_range_new(int streams, double gamma) {
    const Interval empty = {INFINITY, -INFINITY};
    return (ValueRange){.gamma = gamma,
                        .sums = memory_new((size_t)streams, sizeof(double)),
                        .seen = empty,
                        .rewards = empty,
                        .widened = empty};
}

void value_range_clear(ValueRange *range) {
    free(range->sums);
    range->sums = nullptr;
}

void value_range_keep(ValueRange *range, int streams, State *state) {
    state_keep(state, "range.sums", DTYPE_F64, range->sums, (size_t)streams);
    state_keep(state, "range.seen", DTYPE_F64, &range->seen, 2);
    state_keep(state, "range.rewards", DTYPE_F64, &range->rewards, 2);
    state_keep(state, "range.widened", DTYPE_F64, &range->widened, 2);
    range->started = range->seen.low <= range->seen.high;
}

static void include(Interval *interval, double x) {
    if (x < interval->low) interval->low = x;
    if (x > interval->high) interval->high = x;
}

// Where z starts: at the value of the first round's mean reward for ever, unless episodes are seen to
// terminate.
static double first_sum(const Round *round, double gamma) {
    double total = 0;
    double count = 0;
    for (int s = 0; s < round->streams; s++)
        for (size_t p = 0; p < round->segments[s]->n_pieces; p++) {
            const Fac__Piece *piece = round->segments[s]->pieces[p];
            if (piece->end == FAC__PIECE__END__TERMINATED) return 0;
            for (size_t t = 0; t < piece->n_rewards; t++) total += piece->rewards[t];
            count += (double)piece->n_rewards;
        }
    return total / count / (1 - gamma);
}

// z runs on through a time limit, as the bootstrapped value does.
static void follow(ValueRange *range, double *sum, const Fac__Piece *piece) {
    for (size_t t = 0; t < piece->n_rewards; t++) {
        *sum = range->gamma * *sum + piece->rewards[t];
        include(&range->seen, *sum);
        include(&range->rewards, piece->rewards[t]);
    }
    if (piece->end != FAC__PIECE__END__TERMINATED) return;
    *sum = 0;
    include(&range->seen, 0);
    include(&range->rewards, 0);
}

void value_range_add(ValueRange *range, const Round *round) {
    if (!range->started) {
        const double start = first_sum(round, range->gamma);
        for (int s = 0; s < round->streams; s++) range->sums[s] = start;
        range->started = true;
    }
    for (int s = 0; s < round->streams; s++)
        for (size_t p = 0; p < round->segments[s]->n_pieces; p++)
            follow(range, &range->sums[s], round->segments[s]->pieces[p]);
}

void value_range_cover(ValueRange *range, const Fac__Segment *episodes) {
    double sum = first_sum(&(Round){.streams = 1, .segments = &episodes}, range->gamma);
    for (size_t p = 0; p < episodes->n_pieces; p++) follow(range, &sum, episodes->pieces[p]);
}

// Never beyond the best or the worst reward for ever, so that a critic's own errors cannot run away with it.
void value_range_widen(ValueRange *range, double clipped_low, double clipped_high) {
    const Interval now = value_range_get(range);
    const double step = WIDENING * (now.high - now.low);
    const double horizon = 1 / (1 - range->gamma);
    if (clipped_low > CLIPPED_ENOUGH) range->widened.low = fmax(now.low - step, range->rewards.low * horizon);
    if (clipped_high > CLIPPED_ENOUGH)
        range->widened.high = fmin(now.high + step, range->rewards.high * horizon);
}

Interval value_range_get(const ValueRange *range) {
    const Interval seen = range->seen;
    const double least = fmax(LEAST_RELATIVE * fmax(fabs(seen.low), fabs(seen.high)), LEAST_ABSOLUTE);
    const double top = seen.low + HEADROOM * fmax(seen.high - seen.low, least);
    return (Interval){fmin(seen.low, range->widened.low), fmax(top, range->widened.high)};
}

// The range of values that a histogram critic covers. It follows the data, and moves with any scaling of the
// rewards and, where episodes do not terminate, any shift. docs/algorithm.md gives the reasons.
#pragma once

#include "learner/compute/ops.h"
#include "learner/round.h"
#include "learner/storage/state.h"

typedef struct {
    double low, high;
} Interval;

typedef struct {
    double gamma;
    double *sums; // each stream's z <- gamma z + reward
    bool started;
    Interval seen;    // of z
    Interval rewards; // with 0, once an episode has terminated
    Interval widened; // to hold targets that were clipped
} ValueRange;

ValueRange value_range_new(int streams, double gamma);
void value_range_clear(ValueRange *range);
void value_range_keep(ValueRange *range, int streams, State *state);
void value_range_add(ValueRange *range, const Round *round);
// Episodes from elsewhere, which count as a stream of their own.
void value_range_cover(ValueRange *range, const Fac__Segment *episodes);

// Tells it the shares of recent targets that fell below and above it.
void value_range_widen(ValueRange *range, double clipped_low, double clipped_high);

// From the bin BINS_BELOW to the last. It has had a round.
Interval value_range_get(const ValueRange *range);

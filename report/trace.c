#include "report/trace.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

// A lone curve costs no bootstrap, so it can keep more of its detail.
enum { MOST_SAMPLES = 400, MOST_SAMPLES_ALONE = 2000, RESAMPLES = 1000 };

static double next_x(const Group *group, double from) {
    double next = INFINITY;
    for (int i = 0; i < group->count; i++) {
        const size_t at = curve_first_from(group->curves[i], from);
        if (at < group->curves[i]->count) next = fmin(next, group->curves[i]->points[at].x);
    }
    return next;
}

static int place_samples(Sample *samples, int most, const Group *group, bool log_x) {
    int count = 0;
    double x = next_x(group, log_x ? 1 / MAX_MAGNITUDE : -INFINITY);
    while (isfinite(x) && count < most) {
        samples[count++].x = x;
        x = next_x(group, nextafter(x, INFINITY));
    }
    if (!isfinite(x)) return count;

    const double first = samples[0].x;
    double last = first;
    for (int i = 0; i < group->count; i++)
        last = fmax(last, group->curves[i]->points[group->curves[i]->count - 1].x);
    for (int i = 1; i < most - 1; i++) {
        const double share = (double)i / (most - 1);
        samples[i].x =
            log_x ? exp(log(first) * (1 - share) + log(last) * share) : first + (last - first) * share;
    }
    samples[most - 1].x = last;
    return most;
}

Trace trace_group(const Group *group, Band band, bool log_x) {
    const int most = group->count == 1 ? MOST_SAMPLES_ALONE : MOST_SAMPLES;
    Trace trace = {memory_new((size_t)most, sizeof(Sample)), 0};
    double *values = memory_new((size_t)group->count, sizeof *values);
    double scratch[RESAMPLES];
    const int placed = place_samples(trace.samples, most, group, log_x);
    for (int s = 0; s < placed; s++) {
        const double x = trace.samples[s].x;
        int runs = 0;
        for (int i = 0; i < group->count; i++) runs += curve_value(group->curves[i], x, &values[runs]);
        if (runs > 0)
            trace.samples[trace.count++] =
                (Sample){x, statistics_mean(values, runs, band, scratch, RESAMPLES), runs};
    }
    free(values);
    return trace;
}

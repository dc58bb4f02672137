#include "report/statistics.h"

#include "common/memory.h"
#include "common/numbers.h"
#include "common/random.h"

#include <stdlib.h>

// Hoare's selection: puts the value of that rank in its place, with none larger before it or smaller after.
static double select_rank(double *values, int count, int rank) {
    for (int first = 0, last = count - 1; first < last;) {
        const double pivot = values[rank];
        int i = first;
        int j = last;
        while (i <= j) {
            while (values[i] < pivot) i++;
            while (pivot < values[j]) j--;
            if (i > j) break;
            const double moved = values[i];
            values[i++] = values[j];
            values[j--] = moved;
        }
        if (j < rank) first = i;
        if (rank < i) last = j;
    }
    return values[rank];
}

static Estimate percentile_interval(double centre, double *resampled, int count) {
    const int tail = count / 40;
    const double low = select_rank(resampled, count, tail);
    return (Estimate){centre, low, select_rank(resampled, count, count - 1 - tail)};
}

static double mean_of(const double *values, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) sum += values[i];
    return sum / count;
}

// In long double, whose range holds the square of any double.
static double standard_deviation(const double *values, int count, double mean) {
    long double sum = 0;
    for (int i = 0; i < count; i++) sum += (long double)(values[i] - mean) * (values[i] - mean);
    return (double)sqrtl(sum / (count - 1));
}

Estimate statistics_mean(double *values, int count, Band band, double *scratch, int resamples) {
    qsort(values, (size_t)count, sizeof *values, doubles_ascending);
    const double mean = mean_of(values, count);
    if (band == BAND_NONE || values[0] == values[count - 1]) return (Estimate){mean, mean, mean};
    if (band == BAND_RANGE) return (Estimate){mean, values[0], values[count - 1]};
    if (band != BAND_CI) {
        const double half = standard_deviation(values, count, mean) / (band == BAND_SE ? sqrt(count) : 1);
        return (Estimate){mean, mean - half, mean + half};
    }
    uint64_t draw = 0;
    for (int r = 0; r < resamples; r++) {
        double sum = 0;
        for (int i = 0; i < count; i++) sum += values[random_below(random_key(0, draw++), count)];
        scratch[r] = sum / count;
    }
    return percentile_interval(mean, scratch, resamples);
}

static double middle_mean(double *values, int count) {
    const int cut = count / 4;
    const int kept = count - 2 * cut;
    select_rank(values, count, cut);
    select_rank(values + cut, count - cut, kept - 1);
    return mean_of(values + cut, kept);
}

Estimate statistics_interquartile_mean(double *values, const int *sizes, int strata, int resamples) {
    int count = 0;
    for (int s = 0; s < strata; count += sizes[s++])
        qsort(values + count, (size_t)sizes[s], sizeof *values, doubles_ascending);
    double *sample = memory_copy(values, (size_t)count * sizeof *values);
    double *resampled = memory_new((size_t)resamples, sizeof *resampled);
    const double centre = middle_mean(sample, count);
    uint64_t draw = 0;
    for (int r = 0; r < resamples; r++) {
        for (int s = 0, first = 0; s < strata; first += sizes[s++])
            for (int i = 0; i < sizes[s]; i++)
                sample[first + i] = values[first + random_below(random_key(0, draw++), sizes[s])];
        resampled[r] = middle_mean(sample, count);
    }
    const Estimate estimate = percentile_interval(centre, resampled, resamples);
    free(sample);
    free(resampled);
    return estimate;
}

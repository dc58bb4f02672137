// Averages over runs, with 95% percentile bootstrap intervals. The draws are fixed, so a result depends on
// the values alone, and not on their order.
#pragma once

typedef struct {
    double centre, low, high;
} Estimate;

typedef enum { BAND_CI, BAND_SE, BAND_SD, BAND_RANGE, BAND_NONE } Band;
#define BAND_CHOICES "ci|se|sd|range|none"

// The mean and a band around it. `values` gets sorted. BAND_CI needs `resamples` doubles of `scratch`.
Estimate statistics_mean(double *values, int count, Band band, double *scratch, int resamples);

// The mean of the middle half of all the values. They lie in strata (tasks) of the given sizes, one after the
// other, and each stratum is resampled on its own. `values` gets sorted within its strata.
Estimate statistics_interquartile_mean(double *values, const int *sizes, int strata, int resamples);

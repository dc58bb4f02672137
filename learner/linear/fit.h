// Value weights from a file of logged transitions, in memory that does not grow with its length.
#pragma once

#include "learner/linear/evaluator.h"

typedef struct {
    const char *path;
    double gamma;
    Tuning tuning;
    int64_t passes; // of the method's own update, row by row; 0 to solve for where endless passes would end
    double tolerance;
} Fit;

typedef struct {
    int size;
    double *theta; // the caller frees it, after a failure too
    int64_t rows;
    double mean_rho;
    double residual; // ‖b − Aθ‖ / ‖b‖, with each feature scaled to a mean square of 1
    double drift; // how far the scaled weights moved in the last half of the passes, relative to their size
    int rank;     // how many features are independent; -1 if there are too many to tell
    bool unique, converged;
} FitResult;

bool fit_run(const Fit *fit, FitResult *result, Error *error);

#include "learner/linear/algebra.h"

#include "common/memory.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

// Features that are dependent but for rounding to six digits leave singular values below this.
static const double negligible = 1e-12;

void algebra_start(void) {
    openblas_set_num_threads(1);
}

double *vector_new(size_t count) {
    return memory_new(count, sizeof(double));
}

double vector_dot(const double *a, const double *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

double vector_norm(const double *a, int count) {
    return sqrt(vector_dot(a, a, count));
}

double vector_distance(const double *a, const double *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sqrt(sum);
}

void vector_add(double *to, double scale, const double *from, int count) {
    for (int i = 0; i < count; i++) to[i] += scale * from[i];
}

void vector_mix(double *to, const double *weights, const double *rows, int count, int size) {
    cblas_dgemv(CblasRowMajor, CblasTrans, count, size, 1, rows, size, weights, 1, 0, to, 1);
}

// Read by columns, both matrices are transposed, which saves LAPACKE a copy and changes nothing.
void algebra_invert(double *matrix, int n, double *inverse) {
    lapack_int pivots[MAX_INVERTED];
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) inverse[i * n + j] = i == j;
    LAPACKE_dgesv(LAPACK_COL_MAJOR, n, n, matrix, n, pivots, inverse, n);
}

static void scale_rows(double *matrix, int rows, int columns, const double *scales) {
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) matrix[i * columns + j] *= scales[i];
}

int algebra_least_squares(double *matrix, int n, const double *scales, double *sides, int columns) {
    scale_rows(matrix, n, n, scales);
    for (int i = 0; i < n * n; i++) matrix[i] *= scales[i % n];
    scale_rows(sides, n, columns, scales);
    lapack_int *pivots = memory_new((size_t)n, sizeof *pivots);
    lapack_int rank = 0;
    LAPACKE_dgelsy(LAPACK_ROW_MAJOR, n, n, columns, matrix, n, sides, columns, pivots, negligible, &rank);
    free(pivots);
    scale_rows(sides, n, columns, scales);
    return rank;
}

bool algebra_is_stable(double *matrix, int n) {
    const double size = vector_norm(matrix, n * n);
    double *parts = vector_new(2 * (size_t)n);
    LAPACKE_dgeev(LAPACK_COL_MAJOR, 'N', 'N', n, matrix, n, parts, parts + n, nullptr, 1, nullptr, 1);
    bool stable = true;
    for (int i = 0; i < n; i++) stable &= parts[i] >= -1e3 * negligible * size;
    free(parts);
    return stable;
}

// Dense linear algebra in doubles. Matrices are square, and stored by rows.
#pragma once

#include <stddef.h>

// Call this before the rest. It holds OpenBLAS to the calling thread, so no result depends on the cores.
void algebra_start(void);

double *vector_new(size_t count); // zeroed
double vector_dot(const double *a, const double *b, int count);
double vector_norm(const double *a, int count);
double vector_distance(const double *a, const double *b, int count);
// to += scale × from
void vector_add(double *to, double scale, const double *from, int count);
// to = the sum of weights[i] × row i of `rows`
void vector_mix(double *to, const double *weights, const double *rows, int count, int size);

enum { MAX_INVERTED = 1024 };

// M must be regular, and is destroyed. It allocates nothing.
void algebra_invert(double *matrix, int n, double *inverse);

// Replaces the n × `columns` matrix `sides` by the X that best solves MX = sides, and destroys M. Row and
// column i of M are first multiplied by scales[i], so that units do not decide the rank, which is returned.
// Of many solutions, X is the shortest in those units.
int algebra_least_squares(double *matrix, int n, const double *scales, double *sides, int columns);

// Whether no eigenvalue of M has a real part below zero, beyond rounding. Destroys M.
bool algebra_is_stable(double *matrix, int n);

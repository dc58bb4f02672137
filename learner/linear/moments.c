#include "learner/linear/moments.h"

#include "common/memory.h"
#include "learner/linear/algebra.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 128 }; // transitions that wait for one matrix product

struct Moments {
    int size, waiting;
    double weight;
    double *sums;    // row i is that of A, that of C and b[i], each times `weight`
    double *left;    // BLOCK rows of weight × φ
    double *right;   // BLOCK rows of φ − discount × φ', φ and the reward
    double *inverse; // of C, or nullptr until it is needed
};

static int width_of(const Moments *moments) {
    return 2 * moments->size + 1;
}

Moments *moments_new(int size) {
    Moments *moments = memory_new(1, sizeof *moments);
    moments->size = size;
    moments->sums = vector_new((size_t)size * (size_t)width_of(moments));
    moments->left = vector_new((size_t)size * BLOCK);
    moments->right = vector_new((size_t)width_of(moments) * BLOCK);
    return moments;
}

void moments_destroy(Moments **moments) {
    if (!*moments) return;
    free((*moments)->sums);
    free((*moments)->left);
    free((*moments)->right);
    free((*moments)->inverse);
    free(*moments);
    *moments = nullptr;
}

void moments_clear(Moments *moments) {
    memset(moments->sums, 0, sizeof(double) * (size_t)moments->size * (size_t)width_of(moments));
    moments->waiting = 0;
    moments->weight = 0;
}

static void flush(Moments *moments) {
    if (!moments->waiting) return;
    const int width = width_of(moments);
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, moments->size, width, moments->waiting, 1,
                moments->left, moments->size, moments->right, width, 1, moments->sums, width);
    moments->waiting = 0;
    free(moments->inverse);
    moments->inverse = nullptr;
}

void moments_add(Moments *moments, const Transition *transition, double weight) {
    const int n = moments->size;
    double *left = moments->left + (ptrdiff_t)moments->waiting * n;
    double *right = moments->right + (ptrdiff_t)moments->waiting * width_of(moments);
    for (int i = 0; i < n; i++) {
        left[i] = weight * transition->now[i];
        right[i] = transition->own * transition->now[i] - transition->discount * transition->next[i];
        right[n + i] = transition->now[i];
    }
    right[n + n] = transition->reward;
    moments->weight += weight;
    if (++moments->waiting == BLOCK) flush(moments);
}

static double mean_a(const Moments *moments, int i, int j) {
    return moments->sums[i * width_of(moments) + j] / moments->weight;
}

static double mean_c(const Moments *moments, int i, int j) {
    return mean_a(moments, i, moments->size + j);
}

static double mean_b(const Moments *moments, int i) {
    return mean_a(moments, i, 2 * moments->size);
}

static double penalty_at(const Moments *moments, Penalty penalty, int i, int j) {
    return penalty.covariance * mean_c(moments, i, j) + (i == j ? penalty.identity : 0);
}

// What brings feature i to a mean square of 1, with `extra` added to it. 0 for one that is always 0.
static double unit_scale(const Moments *moments, int i, double extra) {
    const double square = mean_c(moments, i, i) + extra;
    return square > 0 ? 1 / sqrt(square) : 0;
}

bool moments_are_finite(Moments *moments) {
    flush(moments);
    bool finite = true;
    for (int i = 0; i < moments->size * width_of(moments); i++) finite &= isfinite(moments->sums[i]) != 0;
    return finite;
}

// Solves (a A + penalty) X = sides, and returns the rank.
static int solve(const Moments *moments, double a, Penalty penalty, double *sides, int columns) {
    const int n = moments->size;
    double *matrix = vector_new((size_t)n * (size_t)n);
    double *scales = vector_new((size_t)n);
    for (int i = 0; i < n; i++) {
        scales[i] = unit_scale(moments, i, penalty.identity);
        for (int j = 0; j < n; j++)
            matrix[i * n + j] = a * mean_a(moments, i, j) + penalty_at(moments, penalty, i, j);
    }
    const int rank = algebra_least_squares(matrix, n, scales, sides, columns);
    free(matrix);
    free(scales);
    return rank;
}

// Pθ = Aᵀν and Aθ + Qν = b.
static bool solve_saddle(const Moments *moments, Penalty primal, Penalty dual, double *theta) {
    const int n = moments->size;
    const int both = 2 * n;
    double *matrix = vector_new((size_t)both * (size_t)both);
    double *scales = vector_new((size_t)both);
    double *side = vector_new((size_t)both);
    for (int i = 0; i < n; i++) {
        scales[i] = unit_scale(moments, i, primal.identity);
        scales[n + i] = unit_scale(moments, i, dual.identity);
        side[n + i] = mean_b(moments, i);
        for (int j = 0; j < n; j++) {
            matrix[i * both + j] = penalty_at(moments, primal, i, j);
            matrix[i * both + n + j] = -mean_a(moments, j, i);
            matrix[(n + i) * both + j] = mean_a(moments, i, j);
            matrix[(n + i) * both + n + j] = penalty_at(moments, dual, i, j);
        }
    }
    const int rank = algebra_least_squares(matrix, both, scales, side, 1);
    memcpy(theta, side, sizeof *theta * (size_t)n);
    free(matrix);
    free(scales);
    free(side);
    return rank == both;
}

static bool is_zero(Penalty penalty) {
    return penalty.covariance == 0 && penalty.identity == 0;
}

bool moments_fixed_point(Moments *moments, const Method *method, double sigma, double ridge, double *theta) {
    flush(moments);
    // TDC's mean update of θ is GTD2's once ν has settled.
    if (method && (method->kind == METHOD_GTD || method->kind == METHOD_TDC)) {
        Penalty primal;
        Penalty dual;
        method_penalties(method, sigma, ridge, &primal, &dual);
        if (!is_zero(primal) && !is_zero(dual)) return solve_saddle(moments, primal, dual, theta);
        ridge = 0; // one penalty alone leaves Aθ = b
    }
    for (int i = 0; i < moments->size; i++) theta[i] = mean_b(moments, i);
    return solve(moments, 1, (Penalty){0, ridge}, theta, 1) == moments->size;
}

int moments_rank(Moments *moments) {
    flush(moments);
    double *side = vector_new((size_t)moments->size);
    const int rank = solve(moments, 0, (Penalty){1, 0}, side, 1);
    free(side);
    return rank;
}

bool moments_suit_td(Moments *moments, double ridge) {
    flush(moments);
    const int n = moments->size;
    double *matrix = vector_new((size_t)n * (size_t)n);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            matrix[i * n + j] = (mean_a(moments, i, j) + (i == j ? ridge : 0)) *
                                unit_scale(moments, i, ridge) * unit_scale(moments, j, ridge);
    const bool stable = algebra_is_stable(matrix, n);
    free(matrix);
    return stable;
}

// b − Aθ. The caller frees it.
static double *mean_error(Moments *moments, const double *theta) {
    flush(moments);
    double *error = vector_new((size_t)moments->size);
    for (int i = 0; i < moments->size; i++) {
        const double *row = moments->sums + (ptrdiff_t)i * width_of(moments);
        error[i] = mean_b(moments, i) - vector_dot(row, theta, moments->size) / moments->weight;
    }
    return error;
}

double moments_residual(Moments *moments, const double *theta) {
    double *error = mean_error(moments, theta);
    double left = 0;
    double whole = 0;
    for (int i = 0; i < moments->size; i++) {
        left = hypot(left, error[i] * unit_scale(moments, i, 0));
        whole = hypot(whole, mean_b(moments, i) * unit_scale(moments, i, 0));
    }
    free(error);
    return whole > 0 ? left / whole : left;
}

double moments_projected_error(Moments *moments, const double *theta) {
    const int n = moments->size;
    double *error = mean_error(moments, theta);
    if (!moments->inverse) {
        moments->inverse = vector_new((size_t)n * (size_t)n);
        for (int i = 0; i < n; i++) moments->inverse[i * n + i] = 1;
        solve(moments, 0, (Penalty){1, 0}, moments->inverse, n);
    }
    double square = 0;
    for (int i = 0; i < n; i++)
        square += error[i] * vector_dot(moments->inverse + (ptrdiff_t)i * n, error, n);
    free(error);
    return sqrt(fabs(square));
}

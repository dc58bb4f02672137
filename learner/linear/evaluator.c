#include "learner/linear/evaluator.h"

#include "common/memory.h"
#include "learner/linear/algebra.h"
#include "learner/linear/moments.h"
#include "learner/linear/saddle.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct Evaluator {
    Tuning tuning;
    int size;
    int64_t steps, projections;
    double *weights;
    double lengths, squared_lengths; // sums, for a relative α
    Saddle saddle;
    Lanes *theta, *nu;
    double *target; // Algorithm 2's w
    Moments *moments;
};

Evaluator *evaluator_new(const Tuning *tuning, int size, const double *start) {
    Evaluator *evaluator = memory_new(1, sizeof *evaluator);
    evaluator->tuning = *tuning;
    evaluator->size = size;
    evaluator->weights = vector_new((size_t)size);
    if (start) memcpy(evaluator->weights, start, sizeof *start * (size_t)size);
    if (tuning->method->kind == METHOD_LSTD) {
        evaluator->moments = moments_new(size);
    } else if (tuning->method->kind == METHOD_TARGET) {
        evaluator->target = memory_copy(evaluator->weights, sizeof(double) * (size_t)size);
    } else {
        saddle_set(&evaluator->saddle, 0, tuning->method, tuning->ridge, tuning->dual_ratio);
        evaluator->theta = memory_new((size_t)size, sizeof(Lanes));
        evaluator->nu = memory_new((size_t)size, sizeof(Lanes));
        for (int i = 0; i < size; i++) evaluator->theta[i][0] = evaluator->weights[i];
    }
    return evaluator;
}

void evaluator_destroy(Evaluator **evaluator) {
    if (!*evaluator) return;
    free((*evaluator)->weights);
    free((*evaluator)->theta);
    free((*evaluator)->nu);
    free((*evaluator)->target);
    moments_destroy(&(*evaluator)->moments);
    free(*evaluator);
    *evaluator = nullptr;
}

// A step is stable in the mean square while α E[L²] is below E[L], for L the squared length of the features.
static double step_size(Evaluator *evaluator, const Transition *t) {
    const Tuning *tuning = &evaluator->tuning;
    const double alpha = schedule_at(&tuning->alpha, evaluator->steps);
    if (!tuning->relative) return alpha;
    const double length = fmax(1, t->own * t->own) * vector_dot(t->now, t->now, evaluator->size) +
                          t->discount * t->discount * vector_dot(t->next, t->next, evaluator->size);
    evaluator->lengths += length;
    evaluator->squared_lengths += length * length;
    if (evaluator->lengths == 0) return 0;
    const Method *method = tuning->method;
    const double identity = tuning->ridge + method->primal.identity + method->dual.identity;
    // Where nothing damps ν in the end, it grows large, and its noise with it.
    const bool undamped =
        method->kind == METHOD_GTD &&
        (method->sigma == SIGMA_DUAL || method->dual.covariance + method->dual.identity == 0);
    return (undamped ? 0.1 : 1) * alpha / (evaluator->squared_lengths / evaluator->lengths + identity);
}

// What Γ multiplies a vector by, to bring it into a ball.
static double projection(const double *vector, int size, double radius) {
    const double norm = vector_norm(vector, size);
    return norm > radius ? radius / norm : 1;
}

// Lines 3 and 4 of the functional critic's Algorithm 2.
static void target_step(Evaluator *evaluator, const Transition *t, double alpha) {
    const Tuning *tuning = &evaluator->tuning;
    const int n = evaluator->size;
    double *xi = evaluator->weights;
    double *w = evaluator->target;
    const double delta =
        t->reward + t->discount * vector_dot(t->next, w, n) - t->own * vector_dot(t->now, xi, n);
    for (int i = 0; i < n; i++) xi[i] = (1 - alpha * tuning->ridge) * xi[i] + alpha * delta * t->now[i];

    const double beta = schedule_at(&tuning->beta, evaluator->steps);
    const double inner = projection(xi, n, tuning->radius);
    for (int i = 0; i < n; i++) w[i] += beta * (inner * xi[i] - w[i]);
    const double outer = projection(w, n, 2 * tuning->radius);
    for (int i = 0; outer < 1 && i < n; i++) w[i] *= outer;
    evaluator->projections += inner < 1 || outer < 1;
}

void evaluator_step(Evaluator *evaluator, const Transition *transition) {
    if (evaluator->moments)
        moments_add(evaluator->moments, transition, 1);
    else if (evaluator->target)
        target_step(evaluator, transition, step_size(evaluator, transition));
    else
        saddle_step(&evaluator->saddle, evaluator->theta, evaluator->nu, evaluator->size, transition,
                    step_size(evaluator, transition),
                    schedule_at(&evaluator->tuning.sigma, evaluator->steps));
    evaluator->steps++;
}

const double *evaluator_weights(Evaluator *evaluator) {
    if (evaluator->moments && evaluator->steps > 0)
        moments_fixed_point(evaluator->moments, nullptr, 0, evaluator->tuning.ridge, evaluator->weights);
    for (int i = 0; evaluator->theta && i < evaluator->size; i++)
        evaluator->weights[i] = evaluator->theta[i][0];
    return evaluator->weights;
}

int64_t evaluator_projections(const Evaluator *evaluator) {
    return evaluator->projections;
}

bool evaluator_check(Evaluator *evaluator, Error *error) {
    // Large first steps can throw the weights very far, and they still come back.
    return evaluator->moments || vector_norm(evaluator_weights(evaluator), evaluator->size) < 1e100 ||
           evaluator_blame(evaluator, error);
}

bool evaluator_blame(const Evaluator *evaluator, Error *error) {
    const Method *method = evaluator->tuning.method;
    const char *cause = "its steps are too large for these features and importance ratios; lower --alpha";
    if (method->kind == METHOD_TD)
        cause = "off-policy, TD(0) can do so with any step size; use a GTD, or try a lower --alpha";
    if (method->kind == METHOD_TARGET)
        cause = "it can when --lambda is too small; raise that, lower --alpha, or use a GTD";
    return fail(error, "%s diverged within %" PRId64 " steps: %s", method->name, evaluator->steps, cause);
}

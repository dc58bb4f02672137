#include "learner/linear/evaluate.h"

#include "learner/linear/algebra.h"
#include "learner/linear/output.h"

#include <stdlib.h>

// The error of the weights comes last, since it is left out where they are not unique.
enum { VALUE_ERROR, PROJECTED_ERROR, WEIGHT_ERROR, MEASURES };

Testbed testbed_new(const Mdp *mdp, const Trial *trial) {
    Testbed testbed = {sampler_new(mdp, trial->seed), moments_new(mdp->features), values_new(mdp),
                       vector_new((size_t)mdp->features), false};
    values_solve(&testbed.values, mdp, mdp->target);
    mdp_add_moments(mdp, mdp->target, mdp->phi, mdp->features, testbed.moments);
    testbed.unique = moments_fixed_point(testbed.moments, nullptr, 0, 0, testbed.solution);
    curve_header(trial->curves,
                 testbed.unique ? "value_error,projected_error,error" : "value_error,projected_error");
    return testbed;
}

void testbed_clear(Testbed *testbed) {
    sampler_clear(&testbed->sampler);
    moments_destroy(&testbed->moments);
    values_clear(&testbed->values);
    free(testbed->solution);
}

// The root mean square of Φθ − V, over d.
static double value_error(const Testbed *testbed, const double *theta) {
    const Mdp *mdp = testbed->sampler.mdp;
    double sum = 0;
    for (ptrdiff_t s = 0; s < mdp->states; s++) {
        const double gap =
            vector_dot(mdp->phi + s * mdp->features, theta, mdp->features) - testbed->values.state[s];
        sum += mdp->distribution[s] * gap * gap;
    }
    return sqrt(sum);
}

static void measure(Testbed *testbed, const double *theta, double measures[MEASURES]) {
    measures[VALUE_ERROR] = value_error(testbed, theta);
    measures[PROJECTED_ERROR] = moments_projected_error(testbed->moments, theta);
    measures[WEIGHT_ERROR] =
        testbed->unique ? vector_distance(theta, testbed->solution, testbed->sampler.mdp->features) : NAN;
}

// Whether a run ended far beyond both its start and anything that the rewards could explain.
static bool ran_away(const Testbed *testbed, const double *theta, const double *fixed_point) {
    const Mdp *mdp = testbed->sampler.mdp;
    const double usual =
        value_error(testbed, mdp->start) + value_error(testbed, fixed_point) + mdp_value_bound(mdp);
    return value_error(testbed, theta) > 10 * usual;
}

bool testbed_run(Testbed *testbed, const Tuning *tuning, const Trial *trial, json_t *report, Error *error) {
    const Mdp *mdp = testbed->sampler.mdp;
    const int n = mdp->features;
    Evaluator *evaluator = evaluator_new(tuning, n, mdp->start);
    double measures[MEASURES] = {0};
    bool bounded = true;
    for (int64_t point = 0, k = 0; bounded && point <= trial->points; point++) {
        for (const int64_t end = curve_step(point, trial->points, trial->steps); k < end; k++) {
            const Transition transition =
                draw_transition(mdp, sampler_draw(&testbed->sampler, k), tuning->whole_ratio);
            evaluator_step(evaluator, &transition);
        }
        bounded = evaluator_check(evaluator, error);
        if (!trial->curves && bounded && point < trial->points) continue;
        measure(testbed, evaluator_weights(evaluator), measures);
        if (bounded)
            curve_row(trial->curves, trial->label ? trial->label : tuning->method->name, trial->seed, k,
                      measures, testbed->unique ? MEASURES : WEIGHT_ERROR);
    }

    const double *theta = evaluator_weights(evaluator);
    double *fixed_point = vector_new((size_t)n);
    moments_fixed_point(testbed->moments, tuning->method, schedule_limit(&tuning->sigma), tuning->ridge,
                        fixed_point);
    bounded = bounded && (!ran_away(testbed, theta, fixed_point) || evaluator_blame(evaluator, error));
    json_object_set_new(report, tuning->method->name,
                        json_pack("{so so so so so sI sb}", "theta", json_of_vector(theta, n), "fixed_point",
                                  json_of_vector(fixed_point, n), "error",
                                  json_of_number(measures[WEIGHT_ERROR]), "value_error",
                                  json_of_number(measures[VALUE_ERROR]), "projected_error",
                                  json_of_number(measures[PROJECTED_ERROR]), "projections",
                                  (json_int_t)evaluator_projections(evaluator), "diverged", !bounded));
    free(fixed_point);
    evaluator_destroy(&evaluator);
    return bounded;
}

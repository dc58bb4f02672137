#include "learner/linear/fit.h"

#include "learner/linear/algebra.h"
#include "learner/linear/moments.h"
#include "learner/linear/transitions.h"

#include <stdlib.h>
#include <sys/stat.h>

// Passes are for features too many for the moments. Up to so many, they are gathered anyway, to tell the
// rank.
enum { CHEAP_FEATURES = 256 };

typedef struct {
    const Fit *fit;
    FitResult *result;
    Moments *moments;
    double *scales; // first the features' sums of squares, then what brings their mean to 1
    Evaluator *evaluator;
    int64_t steps;
    double *averages[2];      // the weights' means over the third and the last quarter of the steps
    double *errors, *rewards; // the sums of δφ and of ρrφ
} Fitting;

typedef void Visit(Fitting *fitting, TransitionFile *file, const Transition *transition);

static bool read_rows(Fitting *fitting, TransitionFile *file, Visit *visit, Error *error) {
    const Fit *fit = fitting->fit;
    CsvStep step = CSV_ROW;
    while ((step = transition_file_next(file, error)) == CSV_ROW) {
        for (int i = 0; fitting->evaluator && i < file->size; i++) {
            file->now[i] *= fitting->scales[i];
            file->next[i] *= fitting->scales[i];
        }
        const Transition transition = transition_of(file->now, file->next, file->reward, fit->gamma,
                                                    file->rho, fit->tuning.whole_ratio);
        visit(fitting, file, &transition);
    }
    return step == CSV_END;
}

static bool read_again(Fitting *fitting, Visit *visit, Error *error) {
    TransitionFile file;
    const bool ok = transition_file_open(&file, fitting->fit->path, error) &&
                    (file.size == fitting->result->size ||
                     refuse(error, "%s changed while it was read", fitting->fit->path)) &&
                    read_rows(fitting, &file, visit, error);
    transition_file_close(&file);
    return ok;
}

static void survey(Fitting *fitting, TransitionFile *file, const Transition *transition) {
    fitting->result->rows++;
    fitting->result->mean_rho += file->rho;
    if (fitting->moments) moments_add(fitting->moments, transition, 1);
    for (int i = 0; i < file->size; i++) fitting->scales[i] += file->now[i] * file->now[i];
}

static void learn(Fitting *fitting, TransitionFile *file, const Transition *transition) {
    evaluator_step(fitting->evaluator, transition);
    const int64_t total = fitting->fit->passes * fitting->result->rows;
    const int64_t quarter = (total + 3) / 4;
    const int64_t left = total - ++fitting->steps;
    if (left >= 0 && left < 2 * quarter)
        vector_add(fitting->averages[left < quarter], 1 / (double)quarter,
                   evaluator_weights(fitting->evaluator), file->size);
}

static void judge(Fitting *fitting, TransitionFile *file, const Transition *t) {
    const double *theta = fitting->result->theta;
    const double delta = t->reward + t->discount * vector_dot(t->next, theta, file->size) -
                         t->own * vector_dot(t->now, theta, file->size);
    vector_add(fitting->errors, delta, t->now, file->size);
    vector_add(fitting->rewards, t->reward, t->now, file->size);
}

static double ratio_of(double part, double whole) {
    return whole > 0 ? part / whole : part;
}

// The method's own steps, on scaled features. The answer is their mean over the last quarter, which has less
// noise.
static bool make_passes(Fitting *fitting, Error *error) {
    FitResult *result = fitting->result;
    const int n = result->size;
    for (int i = 0; i < n; i++)
        fitting->scales[i] = fitting->scales[i] > 0 ? sqrt((double)result->rows / fitting->scales[i]) : 0;
    fitting->evaluator = evaluator_new(&fitting->fit->tuning, n, nullptr);
    for (int64_t pass = 0; pass < fitting->fit->passes; pass++)
        if (!read_again(fitting, learn, error) || !evaluator_check(fitting->evaluator, error)) return false;
    vector_add(result->theta, 1, fitting->averages[1], n);
    if (!read_again(fitting, judge, error)) return false;
    result->residual = ratio_of(vector_norm(fitting->errors, n), vector_norm(fitting->rewards, n));
    result->drift =
        ratio_of(vector_distance(fitting->averages[0], result->theta, n), vector_norm(result->theta, n));
    for (int i = 0; i < n; i++) result->theta[i] *= fitting->scales[i];
    // Weights of 0 have a residual of 1.
    return result->residual < 1e3 || evaluator_blame(fitting->evaluator, error);
}

static bool solve(Fitting *fitting, Error *error) {
    const Tuning *tuning = &fitting->fit->tuning;
    FitResult *result = fitting->result;
    if (tuning->method->kind == METHOD_TD && !moments_suit_td(fitting->moments, tuning->ridge))
        return fail(
            error,
            "td diverges on these transitions with any step size, since A has an eigenvalue whose real part "
            "is negative; use a GTD");
    result->unique = moments_fixed_point(fitting->moments, tuning->method, schedule_limit(&tuning->sigma),
                                         tuning->ridge, result->theta);
    result->residual = moments_residual(fitting->moments, result->theta);
    return true;
}

static bool check_request(const Fit *fit, int size, Error *error) {
    struct stat status;
    if (fit->passes == 0)
        return size <= MAX_MOMENT_FEATURES ||
               refuse(error, "%s has %d features, and the limit is %d without --passes", fit->path, size,
                      MAX_MOMENT_FEATURES);
    if (fit->tuning.method->kind == METHOD_LSTD)
        return refuse(error, "lstd makes no steps, so it takes no --passes");
    return (stat(fit->path, &status) == 0 && S_ISREG(status.st_mode)) ||
           refuse(error, "--passes reads %s several times, so it must be a file and not a pipe", fit->path);
}

static bool check_survey(Fitting *fitting, Error *error) {
    FitResult *result = fitting->result;
    const char *path = fitting->fit->path;
    if (result->rows == 0) return refuse(error, "%s has a header but no transitions", path);
    result->mean_rho /= (double)result->rows;
    bool finite = !fitting->moments || moments_are_finite(fitting->moments);
    for (int i = 0; i < result->size; i++) finite &= isfinite(fitting->scales[i]) != 0;
    return finite ||
           refuse(error, "%s has numbers so large that their products overflow; scale them down", path);
}

static bool fit_file(Fitting *fitting, TransitionFile *file, Error *error) {
    const Fit *fit = fitting->fit;
    FitResult *result = fitting->result;
    if (!read_rows(fitting, file, survey, error) || !check_survey(fitting, error) ||
        !(fit->passes > 0 ? make_passes(fitting, error) : solve(fitting, error)))
        return false;
    if (!isfinite(result->residual))
        return fail(error, "the weights for %s overflow; scale its rewards down", fit->path);
    if (fitting->moments)
        result->rank = fit->passes == 0 && result->unique ? result->size : moments_rank(fitting->moments);
    if (fit->passes > 0) result->unique = result->rank < 0 || result->rank == result->size;
    result->converged = result->residual <= fit->tolerance && result->drift <= fit->tolerance;
    return true;
}

bool fit_run(const Fit *fit, FitResult *result, Error *error) {
    *result = (FitResult){.rank = -1};
    TransitionFile file;
    if (!transition_file_open(&file, fit->path, error)) return false;
    transition_file_note_others(&file);
    const size_t n = (size_t)file.size;
    result->size = file.size;
    result->theta = vector_new(n);
    double *buffer = vector_new(5 * n);
    Fitting fitting = {fit,
                       result,
                       .scales = buffer,
                       .averages = {buffer + n, buffer + 2 * n},
                       .errors = buffer + 3 * n,
                       .rewards = buffer + 4 * n};
    bool ok = check_request(fit, file.size, error);
    if (ok && (fit->passes == 0 || file.size <= CHEAP_FEATURES)) fitting.moments = moments_new(file.size);
    ok = ok && fit_file(&fitting, &file, error);
    evaluator_destroy(&fitting.evaluator);
    moments_destroy(&fitting.moments);
    free(buffer);
    transition_file_close(&file);
    return ok;
}

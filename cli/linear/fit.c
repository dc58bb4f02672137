#include "learner/linear/fit.h"

#include "cli/linear/shared.h"
#include "common/log.h"
#include "learner/linear/algebra.h"
#include "learner/linear/output.h"

#include <inttypes.h>
#include <stdlib.h>

static bool read_fit(const Arguments *arguments, Fit *fit, Error *error) {
    *fit = (Fit){.path = arguments->operands[0], .tuning = tuning_for_any_features(), .tolerance = 0.01};
    fit->tuning.method = method_find("gtd2", error);
    if (!arguments_get(arguments, "gamma"))
        return refuse(error, "`fac linear fit` needs the discount, as in --gamma 0.99");
    if (!arguments_real(arguments, "gamma", 0, 1, &fit->gamma, error) ||
        !arguments_method(arguments, &fit->tuning.method, error) ||
        !arguments_integer(arguments, "passes", 1, 1e6, &fit->passes, error) ||
        !arguments_real(arguments, "tolerance", 0, 1, &fit->tolerance, error) ||
        !arguments_tuning(arguments, &fit->tuning, error))
        return false;
    const char *const of_steps[] = {"alpha", "beta", "dual-ratio", "radius"};
    for (int i = 0; fit->passes == 0 && i < COUNT(of_steps); i++)
        if (arguments_get(arguments, of_steps[i]))
            return refuse(error, "--%s needs --passes N: without it, no steps are made", of_steps[i]);
    return true;
}

static void note_convergence(const Fit *fit, const FitResult *result) {
    const Tuning *tuning = &fit->tuning;
    const char *cure = fit->passes > 0 ? "make more --passes, or leave that out to solve for their end"
                                       : "no weights solve the Bellman equation on these transitions";
    if (tuning->ridge > 0 || (tuning->method->sigma != SIGMA_UNUSED && schedule_limit(&tuning->sigma) > 0))
        cure = "--lambda and a constant --sigma pull the weights away from the solution";
    if (result->residual > fit->tolerance)
        log_line("warning: not converged: the residual is %.3g, above %g; %s", result->residual,
                 fit->tolerance, cure);
    else if (!result->converged)
        log_line("warning: not converged: the weights still move by %.3g of their size; %s", result->drift,
                 cure);
}

static void note(const Fit *fit, const FitResult *result) {
    if (result->rank >= 0 && result->rank < result->size)
        log_line("note: the weights are not unique: only %d of the %d features are independent", result->rank,
                 result->size);
    else if (!result->unique)
        log_line("note: the weights are not unique, or do not exist: A is singular");
    // On the target alone, the ratios' mean multiplies the discount.
    if (!fit->tuning.whole_ratio && fabs(result->mean_rho - 1) * fit->gamma > 0.02 * (1 - fit->gamma) &&
        result->mean_rho != 1)
        log_line("note: rho's mean is %.5g and not 1, which acts as a discount of %.5g; --ratio whole is "
                 "safe from that",
                 result->mean_rho, result->mean_rho * fit->gamma);
    note_convergence(fit, result);
}

static void report(const Fit *fit, const FitResult *result, bool json) {
    if (json) {
        print_json(json_pack("{so ss sI sf sb so}", "theta", json_of_vector(result->theta, result->size),
                             "method", fit->tuning.method->name, "rows", (json_int_t)result->rows, "residual",
                             result->residual, "converged", result->converged, "unique",
                             result->rank < 0 ? json_null() : json_boolean(result->unique)));
        return;
    }
    for (int i = 0; i < result->size; i++) printf("phi_%-6d %.10g\n", i, result->theta[i]);
    printf("%s on %" PRId64 " transitions: residual %.3g, %s\n", fit->tuning.method->name, result->rows,
           result->residual, result->converged ? "converged" : "not converged");
}

static int run(const Arguments *arguments, Error *error) {
    algebra_start();
    Fit fit;
    FitResult result = {0};
    const bool ok = read_fit(arguments, &fit, error) && fit_run(&fit, &result, error);
    if (ok) {
        note(&fit, &result);
        report(&fit, &result, arguments_get(arguments, "json"));
    }
    free(result.theta);
    return ok ? STATUS_OK : (int)error->status;
}

const Command linear_fit_command = {
    .name = "linear fit",
    .operand = "FILE.csv",
    .summary = "Learn value weights from logged transitions",
    .example =
        "fac linear fit log.csv --gamma 0.99    # columns reward, phi_0..., next_phi_0..., [rho], [terminal]",
    .options = {{"gamma", "G", "the discount", false},
                {"method", "M", "any of `fac linear evaluate` (default: gtd2)", false},
                {"passes", "N",
                 "make the method's steps, row by row (default: read once, and solve for their end)", false},
                {"tolerance", "X", "the largest relative residual that counts as converged (default: 0.01)",
                 false},
                TUNING_OPTIONS,
                RATIO_OPTION,
                JSON_OPTION},
    .run = run,
};

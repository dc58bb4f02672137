#include "cli/linear/shared.h"
#include "common/log.h"
#include "common/text.h"
#include "learner/linear/algebra.h"
#include "learner/linear/output.h"

typedef struct {
    const Method *methods[MAX_METHODS];
    int method_count;
    Tuning tuning;
    Trial trial;
} Request;

// The paper's step size is too large for more than its ten features.
static Tuning default_tuning(const char *name, const Mdp *mdp) {
    Tuning tuning = tuning_of_paper();
    if (text_same_name(name, "baird")) {
        tuning.alpha = (Schedule){0.005, 1, 0};
    } else if (!text_same_name(name, "random") || mdp->features > 10) {
        tuning = tuning_for_any_features();
        tuning.whole_ratio = true;
    }
    return tuning;
}

static bool read_methods(const Arguments *arguments, const Mdp *mdp, Request *request, Error *error) {
    request->tuning = default_tuning(arguments->operands[0], mdp);
    const char *names = arguments_get(arguments, "method");
    request->method_count = method_find_list(names ? names : "gtd2,gtd3,gtd4,gtd5", request->methods, error);
    if (request->method_count > 1 && arguments_get(arguments, "label"))
        return refuse(error, "--label names one curve, so it needs one --method");
    return request->method_count > 0 && arguments_tuning(arguments, &request->tuning, error);
}

static void print_table(json_t *methods) {
    printf("%-16s %15s %15s %15s\n", "method", "weight error", "value error", "projected error");
    const char *name = nullptr;
    const json_t *result = nullptr;
    json_object_foreach(methods, name, result) {
        printf("%-16s", name);
        print_cell(result, "error");
        print_cell(result, "value_error");
        print_cell(result, "projected_error");
        const json_int_t projections = json_integer_value(json_object_get(result, "projections"));
        if (projections > 0) printf("  projected in %lld steps", projections);
        puts(json_is_true(json_object_get(result, "diverged")) ? "  diverged" : "");
    }
}

static void note_ambiguity(const Testbed *testbed) {
    const Mdp *mdp = testbed->sampler.mdp;
    const int rank = testbed->unique ? mdp->features : moments_rank(testbed->moments);
    if (rank < mdp->features)
        log_line("note: the weights are not unique: only %d of the %d features are independent on the states "
                 "that are visited",
                 rank, mdp->features);
    else if (!testbed->unique)
        log_line("note: the weights are not unique, or do not exist: A is singular for these two policies");
}

// One method's divergence does not stop the others.
static bool evaluate(const Arguments *arguments, const Mdp *mdp, Request *request, Error *error) {
    Testbed testbed = testbed_new(mdp, &request->trial);
    note_ambiguity(&testbed);
    json_t *methods = json_object();
    bool bounded = true;
    for (int i = 0; i < request->method_count; i++) {
        Error divergence;
        request->tuning.method = request->methods[i];
        if (testbed_run(&testbed, &request->tuning, &request->trial, methods, &divergence)) continue;
        if (!bounded) log_line("fac: %s", error->message);
        *error = divergence;
        bounded = false;
    }
    if (arguments_get(arguments, "json"))
        print_json(json_pack("{so so sb sO}", "values", json_of_vector(testbed.values.state, mdp->states),
                             "solution", json_of_vector(testbed.solution, mdp->features), "unique",
                             testbed.unique, "methods", methods));
    else
        print_table(methods);
    json_decref(methods);
    testbed_clear(&testbed);
    return bounded;
}

static int run(const Arguments *arguments, Error *error) {
    algebra_start();
    Request request = {.trial = {.steps = 250000}};
    TableFile table;
    if (!arguments_trial(arguments, &request.trial, error) || !table_file_open(&table, arguments, error))
        return (int)error->status;
    request.trial.curves = table.file;
    Mdp *mdp = arguments_mdp(arguments, request.trial.seed, 100, 10, 0, error);
    const bool ok = mdp && read_methods(arguments, mdp, &request, error) && save_mdp(arguments, mdp, error) &&
                    mdp_check_coverage(mdp, mdp->target, error) && evaluate(arguments, mdp, &request, error);
    mdp_destroy(&mdp);
    return table_file_close(&table, error) && ok ? STATUS_OK : (int)error->status;
}

const Command linear_evaluate_command = {
    .name = "linear evaluate",
    .operand = "random|baird|aliased|FILE.json",
    .summary = "Evaluate a policy off-policy in a finite MDP, beside the exact solution",
    .example = "fac linear evaluate random --method gtd2,gtd5,lstd --out curves.csv",
    .options = {{"method", "M,...",
                 "gtd2 to gtd5 (the default), gtd4-lagrangian, gtd5-lagrangian, gtd2-identity, "
                 "gtd3-identity, td, tdc, target or lstd",
                 false},
                {"steps", "N", "transitions for each method (default: 250k)", false},
                MDP_OPTIONS,
                TUNING_OPTIONS,
                RATIO_OPTION,
                JSON_OPTION},
    .run = run,
};

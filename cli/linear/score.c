#include "learner/linear/score.h"

#include "cli/linear/shared.h"
#include "learner/linear/algebra.h"

#include <inttypes.h>

static bool read_scoring(const Arguments *arguments, Scoring *scoring, Error *error) {
    *scoring = (Scoring){.method = method_find("gtd2", error), .ridge = 1e-7, .samples = 50000};
    if (!arguments_method(arguments, &scoring->method, error)) return false;
    const MethodKind kind = scoring->method->kind;
    if (kind != METHOD_GTD && kind != METHOD_LSTD)
        return refuse(error, "--method must be a GTD or lstd, which always have an end, and not %s",
                      scoring->method->name);
    return arguments_real(arguments, "sigma", 0, 1e30, &scoring->sigma, error) &&
           arguments_real(arguments, "lambda", 0, 1e30, &scoring->ridge, error) &&
           arguments_integer(arguments, "samples", 1, 1e9, &scoring->samples, error);
}

static bool score(const Arguments *arguments, Scorer *scorer, const Scoring *scoring, const char *path,
                  json_t *all, Error *error) {
    PolicyContext context;
    Policy *policy = policy_load(path, &context, error);
    if (!policy) return false;
    int64_t member = context.best_member;
    Estimates estimates;
    const bool ok = arguments_integer(arguments, "member", 0, policy->members - 1, &member, error) &&
                    scorer_estimate(scorer, scoring, policy, &context, (int)member, &estimates, error);
    policy_destroy(&policy);
    description_clear(&context.description);
    if (!ok) {
        error_prefix(error, "%s", path);
        return false;
    }
    if (!arguments_get(arguments, "json")) {
        if (json_array_size(all) == 0)
            printf("%12s %12s %10s %6s  %s\n", scoring->method->name, "critic", "frames", "member", "policy");
        printf("%12.6g %12.6g %10" PRId64 " %6" PRId64 "  %s\n", estimates.linear, estimates.critic,
               context.frames, member, path);
    }
    json_array_append_new(all, json_pack("{so? sI sI sf sf}", "policy", json_string(path), "member",
                                         (json_int_t)member, "frames", (json_int_t)context.frames, "linear",
                                         estimates.linear, "critic", estimates.critic));
    return true;
}

static int run(const Arguments *arguments, Error *error) {
    algebra_start();
    Scoring scoring;
    Scorer *scorer =
        read_scoring(arguments, &scoring, error) ? scorer_new(arguments->operands[0], error) : nullptr;
    bool ok = scorer != nullptr;
    json_t *all = json_array();
    // With no policy named, the run's folder stands for its own.
    for (int i = arguments->operand_count > 1; ok && i < arguments->operand_count; i++)
        ok = score(arguments, scorer, &scoring, arguments->operands[i], all, error);
    if (ok && arguments_get(arguments, "json")) print_json(json_incref(all));
    json_decref(all);
    scorer_destroy(&scorer);
    return ok ? STATUS_OK : (int)error->status;
}

const Command linear_score_command = {
    .name = "linear score",
    .operand = "DIR [POLICY...]",
    .summary = "Estimate policies' values from a run's stored experience, with no simulator",
    .example = "fac linear score runs/cheetah runs/cheetah/policies/*",
    .options = {{"member", "K", "of each policy, from 0 (default: the best in its last evaluation)", false},
                {"method", "M", "a GTD, or lstd (default: gtd2)", false},
                {"lambda", "X", "the regulariser of the weights (default: 1e-7)", false},
                {"sigma", "X", "of gtd4 and gtd5 (default: 0)", false},
                {"samples", "N", "transitions to draw from replay (default: 50k)", false},
                JSON_OPTION},
    .run = run,
};

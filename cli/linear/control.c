#include "learner/linear/control.h"

#include "cli/linear/shared.h"
#include "common/log.h"
#include "common/text.h"
#include "learner/linear/algebra.h"

static bool read_map(const Arguments *arguments, MapKind *map, Error *error) {
    const char *name = arguments_get(arguments, "map");
    *map = name && text_same_name(name, "exact") ? MAP_EXACT : MAP_LOCAL;
    return !name || *map == MAP_EXACT || text_same_name(name, "local") ||
           refuse(error, "--map must be local or exact, not '%s'", name);
}

static bool read_control(const Arguments *arguments, Control *control, Error *error) {
    *control = (Control){.critic = tuning_for_any_features(), .kappa = 0.01, .second_term = 1};
    Tuning *critic = &control->critic;
    if (!read_map(arguments, &control->map, error)) return false;
    // With the exact map, Algorithm 2 diverges wherever E[Qr] is negative.
    critic->method = method_find(control->map == MAP_EXACT ? "gtd2" : "target", error);
    critic->alpha = (Schedule){300, 1e5, 0.6};
    critic->beta = (Schedule){100, 1e5, 0.7};
    critic->ridge = 1e-4;
    if (!arguments_method(arguments, &critic->method, error)) return false;
    if (critic->method->kind == METHOD_LSTD)
        return refuse(error, "lstd makes no steps, so it cannot follow an actor");
    control->spread = control->map == MAP_LOCAL ? 2 : 0;
    return arguments_tuning(arguments, critic, error) &&
           arguments_real(arguments, "kappa", 0, 1e6, &control->kappa, error) &&
           arguments_real(arguments, "second-term", 0, 1e6, &control->second_term, error) &&
           arguments_real(arguments, "spread", 0, 100, &control->spread, error);
}

static void print_report(const json_t *report) {
    const char *const rows[][2] = {{"value", "value J"},
                                   {"gradient_norm", "|grad J|"},
                                   {"bias_norm", "|bias|"},
                                   {"tracking_error", "tracking error"}};
    for (int i = 0; i < COUNT(rows); i++) {
        printf("%-16s", rows[i][1]);
        print_cell(report, rows[i][0]);
        putchar('\n');
    }
    const json_t *policy = json_object_get(report, "policy");
    for (size_t o = 0; o < json_array_size(policy); o++) {
        const json_t *row = json_array_get(policy, o);
        printf("policy at %-6zu", o);
        for (size_t a = 0; a < json_array_size(row); a++)
            printf(" %.3f", json_number_value(json_array_get(row, a)));
        putchar('\n');
    }
}

static bool control_mdp(const Arguments *arguments, const Mdp *mdp, const Control *control,
                        const Trial *trial, Error *error) {
    json_t *report = nullptr;
    const bool ok = control_run(mdp, control, trial, &report, error);
    if (ok) {
        const json_int_t projections = json_integer_value(json_object_get(report, "projections"));
        if (projections > 0)
            log_line("note: the target weights were projected in %lld steps; raise --lambda or --radius",
                     projections);
        if (arguments_get(arguments, "json"))
            print_json(json_incref(report));
        else
            print_report(report);
    }
    json_decref(report);
    return ok;
}

static int run(const Arguments *arguments, Error *error) {
    algebra_start();
    Control control;
    Trial trial = {.steps = 1000000};
    TableFile table;
    if (!read_control(arguments, &control, error) || !arguments_trial(arguments, &trial, error) ||
        !table_file_open(&table, arguments, error))
        return (int)error->status;
    trial.curves = table.file;
    Mdp *mdp = arguments_mdp(arguments, trial.seed, 5, 2, 5, error);
    const bool ok =
        mdp && save_mdp(arguments, mdp, error) && control_mdp(arguments, mdp, &control, &trial, error);
    mdp_destroy(&mdp);
    return table_file_close(&table, error) && ok ? STATUS_OK : (int)error->status;
}

const Command linear_control_command = {
    .name = "linear control",
    .operand = "random|baird|aliased|FILE.json",
    .summary = "Improve a policy off-policy in a finite MDP, with a linear functional critic",
    .example = "fac linear control aliased --map exact --out curves.csv",
    .options = {{"map", "NAME", "the critic's features: local, which needs no model (the default), or exact",
                 false},
                {"method", "M",
                 "the critic's: target, a GTD, td or tdc (default: target; gtd2 with the exact map)", false},
                {"steps", "N", "transitions (default: 1M)", false},
                {"kappa", "X", "the actor's step over --beta (default: 0.01)", false},
                {"second-term", "X", "the weight of the gradient through the critic's features (default: 1)",
                 false},
                {"spread", "X",
                 "the critic learns about policies with one logit this far from the actor's (default: 2 with "
                 "the local map)",
                 false},
                MDP_OPTIONS,
                TUNING_OPTIONS,
                JSON_OPTION},
    .run = run,
};

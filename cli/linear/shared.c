#include "cli/linear/shared.h"

#include "common/file.h"
#include "common/numbers.h"
#include "common/text.h"
#include "learner/linear/mdp_file.h"

#include <stdlib.h>
#include <unistd.h>

Tuning tuning_of_paper(void) {
    return (Tuning){
        .alpha = {5, 5, 1}, .sigma = {100, 100, 1}, .dual_ratio = 1, .beta = {10, 1000, 0.75}, .radius = 1e6};
}

Tuning tuning_for_any_features(void) {
    Tuning tuning = tuning_of_paper();
    tuning.alpha = (Schedule){16, 1000, 0.5};
    tuning.relative = true;
    return tuning;
}

bool arguments_schedule(const Arguments *arguments, const char *name, Schedule *schedule, Error *error) {
    const char *text = arguments_get(arguments, name);
    return !text || schedule_parse(name, text, schedule, error);
}

bool arguments_method(const Arguments *arguments, const Method **method, Error *error) {
    const char *name = arguments_get(arguments, "method");
    if (name) *method = method_find(name, error);
    return *method;
}

bool arguments_tuning(const Arguments *arguments, Tuning *tuning, Error *error) {
    if (arguments_get(arguments, "alpha")) tuning->relative = false;
    const char *ratio = arguments_get(arguments, "ratio");
    if (ratio && text_find_choice("target|whole", ratio) < 0)
        return refuse(error, "--ratio must be target or whole, not '%s'", ratio);
    if (ratio) tuning->whole_ratio = text_same_name(ratio, "whole");
    return arguments_schedule(arguments, "alpha", &tuning->alpha, error) &&
           arguments_schedule(arguments, "sigma", &tuning->sigma, error) &&
           arguments_schedule(arguments, "beta", &tuning->beta, error) &&
           arguments_real(arguments, "dual-ratio", 1e-6, 1e6, &tuning->dual_ratio, error) &&
           arguments_real(arguments, "lambda", 0, 1e30, &tuning->ridge, error) &&
           arguments_real(arguments, "radius", 1e-30, 1e30, &tuning->radius, error);
}

bool arguments_trial(const Arguments *arguments, Trial *trial, Error *error) {
    trial->points = 200;
    trial->label = arguments_get(arguments, "label");
    const bool ok = arguments_integer(arguments, "seed", 0, 0x1p53, &trial->seed, error) &&
                    arguments_integer(arguments, "steps", 0, 1e12, &trial->steps, error) &&
                    arguments_integer(arguments, "points", 1, 1e6, &trial->points, error);
    trial->points = min_of(trial->points, trial->steps);
    return ok;
}

static Mdp *random_mdp(const Arguments *arguments, int64_t seed, int64_t states, int64_t actions,
                       int64_t features, Error *error) {
    if (!arguments_integer(arguments, "states", 1, MAX_STATES, &states, error) ||
        !arguments_integer(arguments, "actions", 1, MAX_MDP_ACTIONS, &actions, error) ||
        !arguments_integer(arguments, "features", 1, MAX_MDP_FEATURES, &features, error))
        return nullptr;
    return mdp_random(seed, (int)states, (int)actions,
                      features ? (int)features : mdp_usual_features((int)states), error);
}

Mdp *arguments_mdp(const Arguments *arguments, int64_t seed, int64_t states, int64_t actions,
                   int64_t features, Error *error) {
    const char *name = arguments->operands[0];
    if (text_same_name(name, "random")) return random_mdp(arguments, seed, states, actions, features, error);
    if (arguments_get(arguments, "states") || arguments_get(arguments, "actions") ||
        arguments_get(arguments, "features")) {
        error_set(error, STATUS_BAD_INPUT,
                  "--states, --actions and --features are for the MDP `random` alone");
        return nullptr;
    }
    if (text_same_name(name, "baird")) return mdp_baird(error);
    if (text_same_name(name, "aliased")) return mdp_aliased(error);
    if (access(name, F_OK) == 0) return mdp_load(name, error);
    error_set(error, STATUS_BAD_INPUT, "'%s' is no file, nor one of the MDPs random, baird and aliased",
              name);
    return nullptr;
}

// The ending keeps a slip from replacing a file of another kind.
static bool check_output(const char *option, const char *path, const char *ending, Error *error) {
    if (file_has_ending(path, ending)) return file_check_output(path, error);
    return refuse(error, "--%s must name a file that ends in %s, not '%s'", option, ending, path);
}

bool save_mdp(const Arguments *arguments, const Mdp *mdp, Error *error) {
    const char *path = arguments_get(arguments, "save");
    if (path && access(path, F_OK) == 0) return refuse(error, "%s exists, and --save replaces no file", path);
    return !path || (check_output("save", path, ".json", error) && mdp_save(mdp, path, error));
}

bool table_file_open(TableFile *table, const Arguments *arguments, Error *error) {
    *table = (TableFile){.path = arguments_get(arguments, "out")};
    if (!table->path) return true;
    if (!check_output("out", table->path, ".csv", error)) return false;
    table->file = memory_stream(&table->text);
    return true;
}

bool table_file_close(TableFile *table, Error *error) {
    if (!table->file) return true;
    const bool ok = (fclose(table->file) == 0 || fail(error, "out of memory")) &&
                    (table->text.size == 0 || file_replace(table->path, table->text, 0666, error));
    free(table->text.data);
    *table = (TableFile){0};
    return ok;
}

void print_cell(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    if (json_is_number(value))
        printf(" %15.6g", json_number_value(value));
    else
        printf(" %15s", "-");
}

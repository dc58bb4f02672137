#include "cli/sweep/grid.h"

#include "actor/tasks/names.h"
#include "cli/run_command.h"
#include "cli/sweep/lists.h"
#include "common/bundle.h"
#include "common/memory.h"
#include "common/numbers.h"
#include "common/text.h"
#include "learner/evaluations.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef struct {
    const char *key;
    List values;
    int at; // in the combination at hand
} Factor;

typedef struct {
    const Arguments *arguments;
    List tasks, seeds;
    Factor factors[MAX_ASSIGNMENTS]; // by key
    int factor_count;
    int combinations; // of tasks and settings
    json_t *folders;  // so far, as keys
} Design;

static int by_key(const void *a, const void *b) {
    return strcasecmp(((const Factor *)a)->key, ((const Factor *)b)->key);
}

// As for `fac train`, a key's last assignment wins.
static bool read_factors(Design *design, Error *error) {
    const Arguments *arguments = design->arguments;
    const char *seeds = arguments_get(arguments, "seeds");
    bool may_be_count = true;
    for (int i = 0; i < arguments->assignment_count; i++) {
        const Assignment *given = &arguments->assignments[i];
        const char *key = setting_find(given->key) ? setting_find(given->key)->name : given->key;
        if (text_same_name(key, "task"))
            return refuse(error, "name the tasks without task=, as in: %s", sweep_command.example);
        if (strcmp(key, "seed") == 0) {
            if (seeds && may_be_count) return refuse(error, "give --seeds or seed=, not both");
            seeds = given->value;
            may_be_count = false;
            continue;
        }
        Factor *factor = design->factors;
        while (factor->key && !text_same_name(factor->key, key)) factor++;
        design->factor_count += !factor->key;
        factor->key = key;
        list_clear(&factor->values);
        if (!list_split(&factor->values, key, given->value, error)) return false;
    }
    qsort(design->factors, (size_t)design->factor_count, sizeof(Factor), by_key);
    return list_seeds(&design->seeds, seeds ? seeds : "5", may_be_count, error);
}

static bool count_runs(Design *design, Error *error) {
    double combinations = design->tasks.count;
    for (int i = 0; i < design->factor_count; i++) combinations *= design->factors[i].values.count;
    const double runs = combinations * design->seeds.count;
    if (runs > MAX_SWEEP_RUNS)
        return refuse(error, "that is %.15g runs, and the limit is %d", runs, MAX_SWEEP_RUNS);
    design->combinations = (int)combinations;
    return true;
}

// Sets each factor's value for a combination, and returns its task.
static const char *choose(Design *design, int combination) {
    for (Factor *factor = design->factors + design->factor_count; factor-- > design->factors;) {
        factor->at = combination % factor->values.count;
        combination /= factor->values.count;
    }
    return design->tasks.items[combination];
}

static List train_words(const Design *design, const char *task) {
    List words = {0};
    list_add(&words, "train");
    list_add(&words, "%s%s", *task == '-' ? "./" : "", task);
    const char *file = arguments_get(design->arguments, "config");
    if (file) list_add(&words, "--config=%s", file);
    for (const Factor *factor = design->factors; factor < design->factors + design->factor_count; factor++)
        list_add(&words, "%s=%s", factor->key, factor->values.items[factor->at]);
    return words;
}

// Reads the words as `fac train` will. Making the task is slow, so that is done once for each of its options.
static bool check(const Design *design, const List *words, bool local, Config *config, Error *error) {
    bool is_new_task = true;
    for (const Factor *factor = design->factors; factor < design->factors + design->factor_count; factor++)
        is_new_task &= factor->at == 0 || !setting_find(factor->key);
    Arguments *arguments = memory_new(1, sizeof *arguments);
    const bool ok = arguments_parse(arguments, &train_command, words->count - 1, words->items + 1, error) &&
                    arguments_config(arguments, config, error) &&
                    (is_new_task ? run_command_task(config, words->items[1], local, error)
                                 : task_spec_choose(&config->task, words->items[1], error));
    free(arguments);
    return ok;
}

// How far a run goes and what it records can change from one time to the next, in the same folder.
static bool names_folder(const Factor *factor) {
    const Setting *setting = setting_find(factor->key);
    return factor->values.count > 1 || !setting || !setting_may_change(setting) ||
           setting >= setting_find("device");
}

// The settings that were given, however they were spelt and ordered. A name that had to be changed or cut
// ends in a hash.
static void name_settings(const Design *design, const Config *config, char name[NAME_MAX + 1]) {
    enum { LONGEST = 200 };
    Bytes text = {0};
    FILE *file = memory_stream(&text);
    for (const Factor *factor = design->factors; factor < design->factors + design->factor_count; factor++) {
        if (!names_folder(factor)) continue;
        char value[SETTING_TEXT_SIZE];
        const Setting *setting = setting_find(factor->key);
        if (setting) config_get(config, setting, value);
        fprintf(file, "%s%s=%s", ftell(file) ? "," : "", factor->key,
                setting ? value : factor->values.items[factor->at]);
    }
    fclose(file);
    snprintf(name, LONGEST, "%s", text.size ? (char *)text.data : "default");
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("=,.+-", *c)) *c = '_';
    if (text.size && strcmp(name, text.data) != 0)
        snprintf(name + strlen(name), NAME_MAX + 1 - LONGEST, "-%08" PRIx32,
                 (uint32_t)XXH3_64bits(text.data, text.size));
    free(text.data);
}

static bool add_seeds(Grid *grid, Design *design, int combination, const Config *config, Error *error) {
    char task[TASK_LABEL_SIZE];
    char name[NAME_MAX + 1];
    task_label(config->task.name, task);
    name_settings(design, config, name);
    for (int s = 0; s < design->seeds.count; s++) {
        const char *seed = design->seeds.items[s];
        List paths = {0};
        list_add(&paths, "%s/%s/%s/seed-%s", arguments_get(design->arguments, "out"), task, name, seed);
        list_add(&paths, "%s.log", paths.items[0]);
        List words = train_words(design, choose(design, combination));
        list_add(&words, "seed=%s", seed);
        // Left to itself, a run takes threads by the cores that it finds, and its bits depend on their
        // number.
        if (config->threads == 0) list_add(&words, "threads=1");
        list_add(&words, "--actors=%d", grid->actors);
        list_add(&words, "--resume=%s", paths.items[0]);
        SweepRun *run = &grid->runs[s * design->combinations + combination];
        *run = (SweepRun){paths.items[0], paths.items[1], words.items};
        free(paths.items);
        if (json_object_get(design->folders, run->folder))
            return refuse(error, "two runs would share %s: a task's name, a value or a seed is there twice",
                          run->folder);
        json_object_set_new_nocheck(design->folders, run->folder, json_true());
    }
    return true;
}

static bool add_runs(Grid *grid, Design *design, bool local, Error *error) {
    grid->count = design->combinations * design->seeds.count;
    grid->runs = memory_new((size_t)grid->count, sizeof *grid->runs);
    bool ok = true;
    for (int combination = 0; ok && combination < design->combinations; combination++) {
        Config config = {0};
        List words = train_words(design, choose(design, combination));
        ok = check(design, &words, local, &config, error) &&
             add_seeds(grid, design, combination, &config, error);
        if (ok) grid->threads = (int)max_of(grid->threads, min_of(config.threads, config.members));
        bundle_destroy(&config.task.bundle);
        list_clear(&words);
    }
    return ok;
}

bool grid_make(Grid *grid, const Arguments *arguments, bool local, Error *error) {
    int64_t actors = 1;
    const bool has_actors = arguments_integer(arguments, "actors", 1, MAX_ACTORS, &actors, error);
    *grid = (Grid){.threads = 1, .actors = (int)actors};
    Design *design = memory_new(1, sizeof *design);
    design->arguments = arguments;
    design->folders = json_object();
    const bool ok = has_actors && list_tasks(&design->tasks, arguments, error) &&
                    read_factors(design, error) && count_runs(design, error) &&
                    add_runs(grid, design, local, error);
    for (int i = 0; i < design->factor_count; i++) list_clear(&design->factors[i].values);
    list_clear(&design->tasks);
    list_clear(&design->seeds);
    json_decref(design->folders);
    free(design);
    return ok;
}

void grid_clear(Grid *grid) {
    for (int i = 0; i < grid->count; i++) {
        for (char **word = grid->runs[i].words; word && *word; word++) free(*word);
        free(grid->runs[i].words);
        free(grid->runs[i].folder);
        free(grid->runs[i].log);
    }
    free(grid->runs);
}

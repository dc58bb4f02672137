#include "learner/linear/rank.h"

#include "cli/linear/shared.h"
#include "common/log.h"
#include "common/system.h"
#include "learner/linear/algebra.h"

#include <inttypes.h>
#include <stdlib.h>

static bool read_methods(const Arguments *arguments, Race *race, Error *error) {
    const char *names = arguments_get(arguments, "method");
    const Method *methods[MAX_METHODS];
    race->method_count = method_find_list(names ? names : "gtd2,gtd3,gtd4,gtd5", methods, error);
    if (race->method_count == 0) return false;
    if (race->method_count < 2 || race->method_count > SADDLE_LANES)
        return refuse(error, "a race is between 2 to %d methods, not %d", SADDLE_LANES, race->method_count);
    for (int i = 0; i < race->method_count; i++) {
        if (methods[i]->kind == METHOD_TARGET || methods[i]->kind == METHOD_LSTD)
            return refuse(error, "a race is between the GTDs, td and tdc; %s cannot join", methods[i]->name);
        race->methods[i] = methods[i];
    }
    return true;
}

static bool read_race(const Arguments *arguments, Race *race, Error *error) {
    const Tuning paper = tuning_of_paper();
    *race = (Race){.alpha = paper.alpha, .sigma = paper.sigma, .mdps = 5000, .steps = 250000};
    int64_t threads = system_cores();
    const bool ok = read_methods(arguments, race, error) &&
                    arguments_integer(arguments, "mdps", 1, 1e7, &race->mdps, error) &&
                    arguments_integer(arguments, "steps", 1, 1e12, &race->steps, error) &&
                    arguments_integer(arguments, "seed", 0, 0x1p53, &race->seed, error) &&
                    arguments_integer(arguments, "threads", 1, 1024, &threads, error) &&
                    arguments_schedule(arguments, "alpha", &race->alpha, error) &&
                    arguments_schedule(arguments, "sigma", &race->sigma, error);
    race->threads = (int)threads;
    return ok;
}

static void write_heats(FILE *file, const Race *race, const Heat *heats) {
    fputs("seed,states,actions", file);
    for (int m = 0; m < race->method_count; m++) fprintf(file, ",%s", race->methods[m]->name);
    for (const Heat *heat = heats; heat < heats + race->mdps; heat++) {
        fprintf(file, "\n%" PRId64 ",%d,%d", heat->seed, heat->states, heat->actions);
        for (int m = 0; m < race->method_count; m++) fprintf(file, ",%.17g", heat->index[m]);
    }
    fputc('\n', file);
}

static void report(const Race *race, const Heat *heats, bool json) {
    const char *const titles[SADDLE_LANES] = {"first", "second", "third", "fourth"};
    json_t *all = json_object();
    if (!json) printf("%-16s", "method");
    for (int place = 0; !json && place < race->method_count; place++) printf(" %8s", titles[place]);
    for (int m = 0; m < race->method_count; m++) {
        int64_t places[SADDLE_LANES] = {0};
        int64_t diverged = 0;
        for (const Heat *heat = heats; heat < heats + race->mdps; heat++) {
            places[heat_place(heat, race->method_count, m)]++;
            diverged += isinf(heat->index[m]) != 0;
        }
        if (diverged)
            log_line("note: %s diverged on %" PRId64
                     " MDPs, and is ranked behind the others there; lower --alpha",
                     race->methods[m]->name, diverged);
        json_t *counts = json_array();
        if (!json) printf("\n%-16s", race->methods[m]->name);
        for (int place = 0; place < race->method_count; place++) {
            json_array_append_new(counts, json_integer(places[place]));
            if (!json) printf(" %8" PRId64, places[place]);
        }
        json_object_set_new(all, race->methods[m]->name, counts);
    }
    if (json) print_json(json_incref(all));
    if (!json) putchar('\n');
    json_decref(all);
}

static int run(const Arguments *arguments, Error *error) {
    algebra_start();
    Race race;
    TableFile table;
    if (!read_race(arguments, &race, error) || !table_file_open(&table, arguments, error))
        return (int)error->status;
    Heat *heats = memory_new((size_t)race.mdps, sizeof *heats);
    race_run(&race, heats);
    report(&race, heats, arguments_get(arguments, "json"));
    if (table.file) write_heats(table.file, &race, heats);
    free(heats);
    return table_file_close(&table, error) ? STATUS_OK : (int)error->status;
}

const Command linear_rank_command = {
    .name = "linear rank",
    .summary = "Count how often each GTD comes first to fourth on random MDPs",
    .example = "fac linear rank --mdps 500",
    .options = {{"mdps", "N", "how many (default: 5000)", false},
                {"steps", "N", "on each (default: 250k)", false},
                {"seed", "S", "of the MDPs and their samples (default: 0)", false},
                {"method", "M,...", "two to four (default: gtd2,gtd3,gtd4,gtd5)", false},
                {"alpha", "SCHEDULE", "the step size (default: '5/(k+5)')", false},
                {"sigma", "SCHEDULE", "of gtd4 and gtd5 (default: '100/(k+100)')", false},
                {"threads", "N", "changes no result (default: one for each core)", false},
                {"out", "FILE.csv", "write each MDP's seed and size, and each method's summed error", false},
                JSON_OPTION},
    .run = run,
};

#include "cli/sweep/pool.h"
#include "cli/sweep/script.h"
#include "common/file.h"
#include "common/log.h"
#include "common/numbers.h"
#include "common/system.h"
#include "common/text.h"
#include "report/reading.h"
#include "report/scores.h"

#include <stdlib.h>

static void print_runs(const Grid *grid, const RunState *states) {
    static const char *const names[] = {
        [RUN_WAITING] = "waiting", [RUN_DONE] = "done", [RUN_FAILED] = "failed", [RUN_STOPPED] = "stopped"};
    json_t *runs = json_array();
    for (int i = 0; i < grid->count; i++)
        json_array_append_new(runs, json_pack("{so? ss}", "out", json_string(grid->runs[i].folder), "state",
                                              names[states ? states[i] : RUN_WAITING]));
    print_json(json_pack("{so}", "runs", runs));
}

// Of the finished runs alone, as `fac plot` would print them.
static void print_scores(const Grid *grid, const RunState *states) {
    Reading reading = {.x = "frames"};
    Groups groups = {0};
    Error error = {0};
    bool ok = true;
    for (int i = 0; ok && i < grid->count; i++)
        ok = states[i] != RUN_DONE || reading_add(&reading, grid->runs[i].folder, &error);
    if (ok && reading_finish(&reading, &error) && groups_form(&groups, &reading.curves, nullptr, &error)) {
        json_t *scores = scores_compute(&groups, RETURN_METRIC, reading.x);
        scores_print(scores, stdout);
        json_decref(scores);
    } else {
        log_line("no table of scores: %s", error.message);
    }
    groups_clear(&groups);
    reading_clear(&reading);
}

static int run_here(const Arguments *arguments, const Grid *grid, const char *program, int jobs,
                    Error *error) {
    const char *out = arguments_get(arguments, "out");
    char inside[PATH_MAX]; // "OUT/." is no folder if OUT is a file
    if (!file_join(inside, out, ".", error) || !file_make_folder(inside, &(bool){0}, error))
        return (int)error->status;
    if (jobs == 0) jobs = (int)max_of(1, system_cores() / max_of(grid->threads, grid->actors));
    log_line("%d run%s, %d at a time, into %s; each has a log beside its folder", grid->count,
             plural(grid->count), (int)min_of(jobs, grid->count), out);
    RunState *states = memory_new((size_t)grid->count, sizeof *states);
    const int stopped_by = pool_run(grid, program, jobs, states);
    int done = 0;
    for (int i = 0; i < grid->count; i++) done += states[i] == RUN_DONE;
    if (arguments_get(arguments, "json"))
        print_runs(grid, states);
    else if (done > 0 && !stopped_by)
        print_scores(grid, states);
    free(states);

    if (stopped_by) {
        log_line("stopped with %d of %d runs done; the same command finishes the rest", done, grid->count);
        return 128 + stopped_by;
    }
    if (done < grid->count) {
        error_set(error, STATUS_FAILED, "%d of %d runs failed; the same command tries them again",
                  grid->count - done, grid->count);
        return STATUS_FAILED;
    }
    log_line("draw the curves with: fac plot %s --out curves.png", out);
    return STATUS_OK;
}

static int carry_out(const Arguments *arguments, const Grid *grid, Error *error) {
    const char *script = arguments_get(arguments, "slurm");
    const bool json = arguments_get(arguments, "json");
    char program[PATH_MAX];
    int64_t jobs = 0;
    if (!arguments_integer(arguments, "jobs", 1, MAX_SWEEP_RUNS, &jobs, error) ||
        !system_program(program, error))
        return (int)error->status;
    if (arguments_get(arguments, "dry-run")) {
        for (int i = 0; !json && i < grid->count; i++) {
            script_command(stdout, program, &grid->runs[i]);
            putchar('\n');
        }
    } else if (script) {
        if (!script_write_array(script, grid, program, (int)jobs, error)) return (int)error->status;
        log_line("wrote an array of %d run%s; submit it with: sbatch %s", grid->count, plural(grid->count),
                 script);
    } else {
        return run_here(arguments, grid, program, (int)jobs, error);
    }
    if (json) print_runs(grid, nullptr);
    return STATUS_OK;
}

static int run(const Arguments *arguments, Error *error) {
    if (!arguments_get(arguments, "out")) {
        error_set(error, STATUS_BAD_INPUT, "`fac sweep` needs --out DIR, as in: %s", sweep_command.example);
        return STATUS_BAD_INPUT;
    }
    Grid grid;
    const bool made = grid_make(&grid, arguments, !arguments_get(arguments, "slurm"), error);
    const int status = made ? carry_out(arguments, &grid, error) : (int)error->status;
    grid_clear(&grid);
    return status;
}

const Command sweep_command = {
    .name = "sweep",
    .operand = "TASK...",
    .summary = "Train every combination of tasks, seeds and settings (KEY=A,B,C)",
    .example = "fac sweep cheetah-run hopper-hop --seeds 3 --out runs/tau tau=0.01,0.06",
    .more_examples = {"fac sweep all --seeds 10 --frames 1M --out runs/suite --slurm suite.sh"},
    .options = {{"out", "DIR", "the sweep's folder; given again, what is missing is finished", false},
                {"seeds", "N", "seeds 1 to N (default: 5), or a list such as 0,7,11-15", false},
                {"jobs", "N", "runs at a time (default: one a core); no result depends on it", false},
                {"actors", "N", "actor processes of each run (default: 1)", false},
                {"slurm", "FILE", "write the sweep as a Slurm array, and run nothing", false},
                {"dry-run", nullptr, "print each run's command, and run nothing", false},
                {"frames", "N", "the same as frames=N; raise it to extend the runs", true},
                {"preset", "NAME", "the same as preset=NAME", true},
                {"device", "DEVICE", "the same as device=DEVICE", true},
                {"demos", "PATH", "the same as demos=PATH", true},
                {"init", "DIR", "the same as init=DIR", true},
                {"config", "FILE", "settings in YAML, for every run", false},
                JSON_OPTION},
    .assigns = ASSIGNS_SETTINGS,
    .run = run,
};

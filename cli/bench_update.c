#include "cli/command.h"
#include "common/description.h"
#include "learner/benchmark.h"

#include <inttypes.h>
#include <stdio.h>

static int run(const Arguments *arguments, Error *error) {
    Config config;
    BenchmarkResult result;
    BenchmarkOptions options = {.seconds = 2, .observations = 17, .actions = 6};
    if (!arguments_config(arguments, &config, error) ||
        !arguments_real(arguments, "seconds", 0, 3600, &options.seconds, error) ||
        !arguments_integer(arguments, "observations", 1, MAX_OBSERVATIONS, &options.observations, error) ||
        !arguments_integer(arguments, "actions", 1, MAX_ACTIONS, &options.actions, error) ||
        !benchmark_update(&config, options, &result, error))
        return (int)error->status;
    if (arguments_get(arguments, "json"))
        print_json(json_pack("{sf sI ss}", "ms_per_iteration", result.ms_per_iteration, "iterations",
                             (json_int_t)result.iterations, "device", result.device));
    else
        printf("%.3f ms per iteration on %s, over %" PRId64 " iterations\n", result.ms_per_iteration,
               result.device, result.iterations);
    return STATUS_OK;
}

const Command bench_update_command = {
    .name = "bench update",
    .summary = "Time the update, sampling included, on made-up data",
    .example = "fac bench update --preset paper precision=fp32",
    .options = {{"preset", "NAME", "as for `fac train`", true},
                {"config", "FILE", "settings in YAML", false},
                {"device", "DEVICE", "the same as device=DEVICE", true},
                {"seconds", "S", "about how long to measure (default: 2)", false},
                {"observations", "N", "of the task (default: cheetah-run's 17)", false},
                {"actions", "N", "of the task (default: cheetah-run's 6)", false},
                JSON_OPTION},
    .assigns = ASSIGNS_SETTINGS,
    .run = run,
};

#include "cli/command.h"
#include "learner/benchmark.h"

#include <inttypes.h>
#include <stdio.h>

static int run(const Arguments *arguments, Error *error) {
    Config config;
    BenchmarkResult result;
    double seconds = 2;
    if (!arguments_config(arguments, &config, error) ||
        !arguments_real(arguments, "seconds", 0, 3600, &seconds, error) ||
        !benchmark_update(&config, seconds, &result, error))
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
    .summary = "Time the update, sampling included, at cheetah-run's shape",
    .example = "fac bench update --preset paper precision=fp32",
    .options = {{"preset", "NAME", "default, paper, rlpd or sac", true},
                {"config", "FILE", "settings in YAML", false},
                {"device", "DEVICE", "the same as device=DEVICE", true},
                {"seconds", "S", "about how long to measure (default: 2)", false},
                JSON_OPTION},
    .assigns = ASSIGNS_SETTINGS,
    .run = run,
};

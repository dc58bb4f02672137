#include "cli/drive.h"
#include "common/numbers.h"
#include "common/system.h"
#include "learner/scheduler.h"

static int run(const Arguments *arguments, Error *error) {
    Config config;
    if (!drive_config(arguments, true, &config, error)) return (int)error->status;
    int64_t actors = min_of(min_of(config.envs, system_cores()), MAX_ACTORS);
    if (!arguments_integer(arguments, "actors", 1, MAX_ACTORS, &actors, error)) return (int)error->status;
    return drive_run(arguments, &config, "127.0.0.1:0", (int)actors, error);
}

const Command train_command = {
    .name = "train",
    .operand = "[TASK]",
    .summary = "Train a policy, with a learner and local actor processes",
    .example = "fac train cheetah-run --seed 1 --frames 200k",
    .options = {{"actors", "N", "actor processes (default: one a core, up to envs); no result depends on it",
                 false},
                RUN_OPTIONS},
    .assigns = ASSIGNS_SETTINGS,
    .run = run,
};

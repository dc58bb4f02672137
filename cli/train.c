#include "cli/run_command.h"

static int run(const Arguments *arguments, Error *error) {
    return run_command_run(arguments, true, error);
}

const Command train_command = {
    .name = "train",
    .operand = "[TASK]",
    .summary = "Train a policy, with a learner and local actor processes",
    .example = "fac train cheetah-run --seed 1 --frames 200k",
    .more_examples = {"fac train walker-walk --out runs/walker members=4 learning_rate=3e-4",
                      "fac train --resume runs/walker --frames 1M"},
    .options = {{"actors", "N", "actor processes (default: one a core, up to envs); no result depends on it",
                 false},
                RUN_OPTIONS},
    .assigns = ASSIGNS_SETTINGS,
    .run = run,
};

#include "cli/run_command.h"

static int run(const Arguments *arguments, Error *error) {
    return run_command_run(arguments, false, error);
}

const Command learner_command = {
    .name = "learner",
    .operand = "[TASK]",
    .summary = "Run a learner alone, and write the ticket that admits its actors",
    .example = "fac learner walker-walk --listen 0.0.0.0:5555 --out runs/wide envs=64",
    .options = {{"listen", "HOST:PORT", "where to listen (default: as before, or a free port on loopback)",
                 false},
                {"keys", "DIR", "keys from `fac keygen` (default: as before, or new ones)", false},
                RUN_OPTIONS},
    .assigns = ASSIGNS_SETTINGS,
    .run = run,
};

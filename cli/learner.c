#include "cli/drive.h"

static int run(const Arguments *arguments, Error *error) {
    Config config;
    if (!drive_config(arguments, false, &config, error)) return (int)error->status;
    const char *address = arguments_get(arguments, "listen");
    return drive_run(arguments, &config, address ? address : "127.0.0.1:0", 0, error);
}

const Command learner_command = {
    .name = "learner",
    .operand = "[TASK]",
    .summary = "Run a learner alone, and write the ticket that admits its actors",
    .example = "fac learner walker-walk --listen 0.0.0.0:5555 --out runs/wide envs=64",
    .options = {{"listen", "HOST:PORT", "where to listen (default: a free port on loopback)", false},
                RUN_OPTIONS},
    .assigns = ASSIGNS_SETTINGS,
    .run = run,
};

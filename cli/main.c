#include "cli/help.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/system.h"
#include "common/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const Command *const commands[] = {&train_command, &learner_command, &actor_command, &eval_command,
                                          &tasks_command, &rollout_command, &bench_command, NULL};

void print_json(json_t *json) {
    json_dumpf(json, stdout, 0);
    putchar('\n');
    json_decref(json);
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static const Command *find_command(const char *name, Error *error) {
    Nearest nearest = {.typed = name};
    for (const Command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0) return *command;
        nearest_offer(&nearest, (*command)->name);
    }
    error_set(error, STATUS_BAD_INPUT, "unknown command '%s'; the nearest is '%s' (`fac --help` lists them)",
              name, nearest.best);
    return NULL;
}

static int dispatch(int count, char **words, Error *error) {
    const double launched = system_seconds();
    if (count == 0) {
        help_overview(stderr, commands);
        return STATUS_BAD_INPUT;
    }
    if (strcmp(words[0], "--version") == 0) {
        help_version();
        return STATUS_OK;
    }
    bool help = asks_for_help(words[0]) || strcmp(words[0], "help") == 0;
    if (help && count == 1) {
        help_overview(stdout, commands);
        return STATUS_OK;
    }
    const Command *command = find_command(words[help], error);
    if (!command) return (int)error->status;
    for (int i = 1; i < count; i++) help |= asks_for_help(words[i]);
    if (help) {
        help_command(command);
        return STATUS_OK;
    }

    Arguments *arguments = memory_new(1, sizeof *arguments);
    arguments->launched = launched;
    const bool parsed = arguments_parse(arguments, command, count - 1, words + 1, error);
    const int status = parsed ? command->run(arguments, error) : (int)error->status;
    free(arguments);
    return status;
}

int main(int argc, char **argv) {
    Error error = {0};
    int status = dispatch(argc - 1, argv + 1, &error);
    if (status == STATUS_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        error_set(&error, STATUS_FAILED, "cannot write to standard output: %s", strerror(errno));
        status = STATUS_FAILED;
    }
    if (status != STATUS_OK && (int)error.status == status) log_line("fac: %s", error.message);
    return status;
}

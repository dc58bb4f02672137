#include "cli/help.h"
#include "cli/python.h"
#include "cli/suggest.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/system.h"
#include "common/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const Command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def"
    nullptr};

void print_json(json_t *json) {
    json_dumpf(json, stdout, 0);
    putchar('\n');
    json_decref(json);
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static bool in_family(const Command *command, const char *word) {
    return strncmp(command->name, word, strlen(word)) == 0 && command->name[strlen(word)] == ' ';
}

// The commands whose first word this is, of two. The list ends with nullptr.
static int list_family(const char *word, const Command *family[COUNT(commands)]) {
    int count = 0;
    for (const Command *const *command = commands; *command; command++)
        if (in_family(*command, word)) family[count++] = *command;
    family[count] = nullptr;
    return count;
}

static const Command *find_command(const Command *const *among, const char *name, Error *error) {
    Nearest nearest = {.typed = name};
    for (const Command *const *command = among; *command; command++) {
        if (strcmp((*command)->name, name) == 0) return *command;
        nearest_offer(&nearest, (*command)->name);
    }
    error_set(error, STATUS_BAD_INPUT, "unknown command '%s'; the nearest is '%s' (`fac --help` lists them)",
              name, nearest.best);
    return nullptr;
}

static int run_command(const Command *command, int count, char **words, double launched, Error *error) {
    Arguments *arguments = memory_new(1, sizeof *arguments);
    arguments->launched = launched;
    const bool parsed = arguments_parse(arguments, command, count, words, error);
    const int status = parsed ? command->run(arguments, error) : (int)error->status;
    free(arguments);
    return status;
}

static int dispatch(int count, char **words, Error *error) {
    const double launched = system_seconds();
    if (count > 0 && strcmp(words[0], "--version") == 0) {
        help_version();
        return STATUS_OK;
    }
    if (count > 0 && strcmp(words[0], SUGGEST_WORD) == 0) {
        suggest(commands, count - 1, words + 1);
        return STATUS_OK;
    }
    bool help = count > 0 && (asks_for_help(words[0]) || strcmp(words[0], "help") == 0);
    words += help;
    count -= help;
    for (int i = 0; i < count; i++) help |= asks_for_help(words[i]);

    const Command *family[COUNT(commands)];
    const int length = count > 0 && list_family(words[0], family) > 0 ? 2 : 1;
    const Command *const *among = length == 2 ? family : commands;
    if (count < length || (length == 2 && words[1][0] == '-')) {
        help_overview(help ? stdout : stderr, among);
        return help ? STATUS_OK : STATUS_BAD_INPUT;
    }
    char name[128];
    snprintf(name, sizeof name, "%s%s%s", words[0], length == 2 ? " " : "", length == 2 ? words[1] : "");
    const Command *command = find_command(among, name, error);
    if (!command) return (int)error->status;
    if (!help) return run_command(command, count - length, words + length, launched, error);
    help_command(command);
    return STATUS_OK;
}

int main(int argc, char **argv) {
    Error error = {0};
    int status = dispatch(argc - 1, argv + 1, &error);
    if (status == STATUS_NEEDS_PYTHON) {
        python_take_over(argc - 1, argv + 1, &error);
        status = (int)error.status;
    }
    if (status == STATUS_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        error_set(&error, STATUS_FAILED, "cannot write to standard output: %s", strerror(errno));
        status = STATUS_FAILED;
    }
    if (status != STATUS_OK && (int)error.status == status) log_line("fac: %s", error.message);
    return status;
}

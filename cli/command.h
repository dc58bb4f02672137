// A command declares its options. main.c parses them, and prints its help and its errors.
#pragma once

#include "common/config.h"

#include <jansson.h>

enum { MAX_OPTIONS = 32, MAX_EXAMPLES = 4, MAX_ASSIGNMENTS = 256, MAX_OPERANDS = 10000 };

typedef struct {
    const char *name;  // without the dashes
    const char *value; // what its value is called in the help; nullptr if it takes none
    const char *help;
    bool is_setting; // --NAME VALUE is NAME=VALUE
} Option;

#define JSON_OPTION {"json", nullptr, "print JSON on standard output", false}

typedef struct Command Command;

typedef struct {
    const Command *command;
    const char *operands[MAX_OPERANDS]; // the words that are neither options nor key=value
    int operand_count;
    const char *values[MAX_OPTIONS];         // by the command's options; "" for one that takes no value
    Assignment assignments[MAX_ASSIGNMENTS]; // in the order given
    int assignment_count;
    double launched; // by system_seconds
} Arguments;

typedef enum { ASSIGNS_NOTHING, ASSIGNS_TASK_OPTIONS, ASSIGNS_SETTINGS } Assigns;

struct Command {
    const char *name; // one word, or two for one of a family: "bench update"
    // For the help: in brackets if it may be left out, with "..." if there may be many; nullptr if there is
    // none.
    const char *operand;
    const char *summary;
    const char *example; // messages quote it
    const char *more_examples[MAX_EXAMPLES];
    Option options[MAX_OPTIONS];
    Assigns assigns; // what key=value may be
    // Returns the exit status. After a failure, `error` says why.
    int (*run)(const Arguments *arguments, Error *error);
};

#define COMMAND(name) extern const Command name##_command;
#include "cli/commands.def"
#undef COMMAND

bool arguments_parse(Arguments *arguments, const Command *command, int count, char **words, Error *error);

// The option's value, or nullptr if it was not given.
const char *arguments_get(const Arguments *arguments, const char *name);
// These leave `*value` alone if the option was not given.
bool arguments_integer(const Arguments *arguments, const char *name, double low, double high, int64_t *value,
                       Error *error);
bool arguments_real(const Arguments *arguments, const char *name, double low, double high, double *value,
                    Error *error);

// The resolved settings: the preset, then the file of --config, then the command line.
bool arguments_config(const Arguments *arguments, Config *config, Error *error);
// Applies the command line's settings, and resolves them.
bool arguments_assign(const Arguments *arguments, Config *config, Error *error);
// Applies the task.KEY=VALUE assignments.
bool arguments_task_options(const Arguments *arguments, TaskSpec *task, Error *error);

// Prints one line on standard output, and takes `json` over.
void print_json(json_t *json);

#include "cli/command.h"

#include "common/config_file.h"
#include "common/text.h"

#include <stdio.h>
#include <string.h>

static int find_option(const Command *command, const char *name) {
    for (int i = 0; command->options[i].name; i++)
        if (text_same_name(command->options[i].name, name)) return i;
    return -1;
}

static bool assign(Arguments *arguments, const char *key, const char *value, Error *error) {
    if (arguments->assignment_count == MAX_ASSIGNMENTS)
        return refuse(error, "more than %d settings", MAX_ASSIGNMENTS);
    return assignment_set(&arguments->assignments[arguments->assignment_count++], key, value, error);
}

static bool unknown_option(const Command *command, const char *name, Error *error) {
    if (command->assigns == ASSIGNS_SETTINGS && setting_find(name))
        return refuse(error, "unknown option '--%s'; that is a setting, written %s=VALUE", name,
                      setting_find(name)->name);
    Nearest nearest = {.typed = name};
    nearest_offer(&nearest, "help");
    for (const Option *option = command->options; option->name; option++)
        nearest_offer(&nearest, option->name);
    return refuse(error, "unknown option '--%s'; the nearest is '--%s'", name, nearest.best);
}

// `*at` is the option's word, and moves on if the next word is its value.
static bool parse_option(Arguments *arguments, int count, char **words, int *at, Error *error) {
    const char *word = words[*at] + strspn(words[*at], "-");
    const char *equals = strchr(word, '=');
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    const int index = find_option(arguments->command, name);
    if (index < 0) return unknown_option(arguments->command, name, error);

    const Option *option = &arguments->command->options[index];
    const char *value = equals ? equals + 1 : "";
    if (!option->value && equals) return refuse(error, "--%s takes no value", name);
    if (option->value && !equals && *at + 1 < count && strncmp(words[*at + 1], "--", 2) != 0)
        value = words[++*at];
    if (option->value && !*value)
        return refuse(error, "--%s needs a value: --%s %s", name, name, option->value);
    arguments->values[index] = value;
    return !option->is_setting || assign(arguments, option->name, value, error);
}

static bool parse_word(Arguments *arguments, const char *word, Error *error) {
    const Command *command = arguments->command;
    const size_t key_length = strcspn(word, "=");
    const bool is_task_option = strncasecmp(word, "task.", 5) == 0;
    if (word[key_length] && (command->assigns == ASSIGNS_SETTINGS ||
                             (command->assigns == ASSIGNS_TASK_OPTIONS && is_task_option))) {
        char key[128];
        snprintf(key, sizeof key, "%.*s", (int)key_length, word);
        return assign(arguments, key, word + key_length + 1, error);
    }
    if (!command->operand || (arguments->operand_count > 0 && !strstr(command->operand, "...")))
        return refuse(error, "unexpected argument '%s' (see `fac %s --help`)", word, command->name);
    if (arguments->operand_count == MAX_OPERANDS)
        return refuse(error, "more than %d arguments", MAX_OPERANDS);
    arguments->operands[arguments->operand_count++] = word;
    return true;
}

bool arguments_parse(Arguments *arguments, const Command *command, int count, char **words, Error *error) {
    arguments->command = command;
    for (int at = 0; at < count; at++)
        if (words[at][0] == '-' ? !parse_option(arguments, count, words, &at, error)
                                : !parse_word(arguments, words[at], error))
            return false;
    if (command->operand && command->operand[0] != '[' && arguments->operand_count == 0)
        return refuse(error, "`fac %s` needs %s, as in: %s", command->name, command->operand,
                      command->example);
    return true;
}

const char *arguments_get(const Arguments *arguments, const char *name) {
    const int index = find_option(arguments->command, name);
    return index < 0 ? nullptr : arguments->values[index];
}

bool arguments_integer(const Arguments *arguments, const char *name, double low, double high, int64_t *value,
                       Error *error) {
    const char *text = arguments_get(arguments, name);
    return !text || text_to_integer(name, text, low, high, value, error);
}

bool arguments_real(const Arguments *arguments, const char *name, double low, double high, double *value,
                    Error *error) {
    const char *text = arguments_get(arguments, name);
    return !text || text_to_real(name, text, low, high, value, error);
}

bool arguments_config(const Arguments *arguments, Config *config, Error *error) {
    const char *preset = nullptr;
    for (int i = 0; i < arguments->assignment_count; i++)
        if (text_same_name(arguments->assignments[i].key, "preset")) preset = arguments->assignments[i].value;
    const char *file = arguments_get(arguments, "config");
    const bool ok = file ? config_file_load(config, file, preset, error)
                         : config_from_preset(config, preset ? preset : "default", error);
    return ok && arguments_assign(arguments, config, error);
}

bool arguments_assign(const Arguments *arguments, Config *config, Error *error) {
    bool ok = true;
    for (int i = 0; ok && i < arguments->assignment_count; i++)
        ok = config_set(config, arguments->assignments[i].key, arguments->assignments[i].value, error);
    return ok && config_resolve(config, error);
}

bool arguments_task_options(const Arguments *arguments, TaskSpec *task, Error *error) {
    for (int i = 0; i < arguments->assignment_count; i++) {
        const Assignment *given = &arguments->assignments[i];
        if (!task_spec_set_option(task, given->key + strlen("task."), given->value, error)) return false;
    }
    return true;
}

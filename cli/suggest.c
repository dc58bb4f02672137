#include "cli/suggest.h"

#include "actor/tasks/tasks.h"
#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

// The word being typed. Its first `kept` bytes, such as "--preset=", stay in front of every suggestion.
typedef struct {
    const char *text;
    int kept;
} Typed;

static void offer(Typed typed, const char *before, const char *name, const char *after, const char *meaning) {
    char word[512];
    snprintf(word, sizeof word, "%.*s%s%s%s", typed.kept, typed.text, before, name, after);
    if (strncmp(word, typed.text, strlen(typed.text)) == 0) printf("%s\t%s\n", word, meaning);
}

// `syntax` is as the help shows it: "ci|se|sd", "[TASK]" or "random|FILE.json".
static void offer_values(Typed typed, const char *syntax) {
    static const char *const files[] = {"FILE", "DIR", "PATH", "POLICY", "TASK", "CODE", "TICKET"};
    char choice[64];
    for (int i = 0; text_nth_choice(syntax, i, choice, sizeof choice); i++)
        if (islower((unsigned char)*choice)) offer(typed, "", choice, "", "");
    for (const Task *const *task = task_catalog; *task && strstr(syntax, "TASK"); task++)
        offer(typed, "", (*task)->name, "", "");
    bool takes_files = false;
    for (int i = 0; i < COUNT(files); i++) takes_files |= strstr(syntax, files[i]) != nullptr;
    if (takes_files) puts(":files");
}

// The syntax of the value that follows "--NAME" or "NAME=", or nullptr if none does.
static const char *value_syntax(const Command *command, const char *word) {
    char name[64];
    const size_t dashes = strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + dashes, "="), word + dashes);
    const Option *option = command->options;
    while (option->name && !text_same_name(option->name, name)) option++;
    if (dashes > 0 && !option->is_setting) return option->value;
    if (command->assigns != ASSIGNS_SETTINGS || !setting_find(name)) return option->value;
    return setting_find(name)->choices ? setting_find(name)->choices : "";
}

static bool awaits_value(const Command *command, const char *word) {
    return *word == '-' && !strchr(word, '=') && value_syntax(command, word);
}

static void suggest_arguments(const Command *command, int count, char **words) {
    const char *text = words[count - 1];
    bool has_operand = false;
    for (int i = 0; i < count - 1; i++) {
        if (!awaits_value(command, words[i]))
            has_operand |= *words[i] != '-' && !strchr(words[i], '=');
        else if (++i == count - 1) {
            offer_values((Typed){text, 0}, value_syntax(command, words[i - 1]));
            return;
        }
    }
    const Typed typed = {text, 0};
    if (strchr(text, '=')) {
        const char *syntax = value_syntax(command, text);
        const char *last = strchr(text, ',') ? strrchr(text, ',') : strchr(text, '=');
        offer_values((Typed){text, (int)(last + 1 - text)}, syntax ? syntax : "FILE");
        return;
    }
    const bool takes_operand = command->operand && (!has_operand || strstr(command->operand, "..."));
    const bool takes_settings =
        command->assigns == ASSIGNS_SETTINGS && (has_operand || *text || !takes_operand);
    if (*text == '-' || (!takes_operand && !takes_settings)) {
        for (const Option *option = command->options; option->name; option++)
            offer(typed, "--", option->name, "", option->help);
        offer(typed, "--", "help", "", "describe the command");
        return;
    }
    if (takes_operand) offer_values(typed, command->operand);
    for (int i = 0; takes_settings && i < setting_count; i++)
        offer(typed, "", settings[i].name, "=", settings[i].help);
}

void suggest(const Command *const *commands, int count, char **words) {
    if (count > 1 && strcmp(words[0], "help") == 0) {
        words++;
        count--;
    }
    if (count == 0) return;
    const Typed typed = {words[count - 1], 0};
    char before[64] = "";
    for (; *commands; commands++) {
        const Command *command = *commands;
        const char *space = strchr(command->name, ' ');
        char first[sizeof before];
        snprintf(first, sizeof first, "%.*s", (int)strcspn(command->name, " "), command->name);
        if (count == 1 && strcmp(first, before) != 0)
            offer(typed, "", first, "", space ? "" : command->summary);
        memcpy(before, first, sizeof before);
        if (count == 1 || strcmp(words[0], first) != 0) continue;
        if (!space)
            suggest_arguments(command, count - 1, words + 1);
        else if (count == 2)
            offer(typed, "", space + 1, "", command->summary);
        else if (strcmp(words[1], space + 1) == 0)
            suggest_arguments(command, count - 2, words + 2);
    }
    if (count > 1 || *typed.text != '-') return;
    offer(typed, "--", "help", "", "list the commands");
    offer(typed, "--", "version", "", "of fac and its libraries");
}

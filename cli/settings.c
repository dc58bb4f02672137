#include "cli/help.h"

#include <string.h>

static void print_cell(const char *text) {
    fputc(' ', stdout);
    for (; *text; text++) printf("%s%c", strchr("|*<", *text) ? "\\" : "", *text);
    fputs(" |", stdout);
}

static void print_page(void) {
    puts("# All settings\n\n"
         "`make docs` writes this page from `common/settings.def`. [Settings](settings.md) says how to give "
         "them.\n");
    const SettingFacts first = help_setting_facts(settings);
    fputs("| setting |", stdout);
    for (int i = 0; i < first.preset_count; i++) printf(" `%s` |", first.presets[i].name);
    fputs(" values | meaning |\n|---|---|---|", stdout);
    for (int i = 0; i < first.preset_count; i++) fputs("---|", stdout);
    putchar('\n');
    for (const Setting *setting = settings; setting < settings + setting_count; setting++) {
        const SettingFacts facts = help_setting_facts(setting);
        printf("| `%s` |", setting->name);
        for (int i = 0; i < facts.preset_count; i++) print_cell(facts.presets[i].value);
        print_cell(facts.values);
        print_cell(setting->help);
        putchar('\n');
    }
}

static void print_list(void) {
    json_t *list = json_array();
    for (const Setting *setting = settings; setting < settings + setting_count; setting++) {
        const SettingFacts facts = help_setting_facts(setting);
        json_t *entry =
            json_pack("{ss ss ss}", "name", setting->name, "values", facts.values, "meaning", setting->help);
        for (int i = 0; i < facts.preset_count; i++)
            json_object_set_new(entry, facts.presets[i].name, json_string(facts.presets[i].value));
        json_array_append_new(list, entry);
    }
    print_json(list);
}

static int run(const Arguments *arguments, Error *) {
    if (arguments_get(arguments, "json"))
        print_list();
    else if (arguments_get(arguments, "markdown"))
        print_page();
    else
        help_settings();
    return STATUS_OK;
}

const Command settings_command = {
    .name = "settings",
    .summary = "List every setting, with its default, its range and its meaning",
    .example = "fac settings",
    .options = {{"markdown", nullptr, "print the manual's reference page", false}, JSON_OPTION},
    .run = run,
};

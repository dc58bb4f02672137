#pragma once

#include "cli/command.h"

#include <stdio.h>

// `commands` ends with nullptr.
void help_overview(FILE *out, const Command *const *commands);
void help_command(const Command *command);
void help_settings(void);
void help_version(void);

enum { MAX_PRESETS = 8 };

// A setting's value in each preset, and the values that it takes.
typedef struct {
    struct {
        char name[SETTING_TEXT_SIZE], value[SETTING_TEXT_SIZE];
    } presets[MAX_PRESETS]; // the first is `default`
    int preset_count;
    char values[128];
} SettingFacts;

SettingFacts help_setting_facts(const Setting *setting);

#pragma once

#include "cli/command.h"

#include <stdio.h>

// `commands` ends with NULL.
void help_overview(FILE *out, const Command *const *commands);
void help_command(const Command *command);
void help_settings(void);
void help_version(void);

// A setting's value in each preset, and the values that it takes.
typedef struct {
    char initial[SETTING_TEXT_SIZE], paper[SETTING_TEXT_SIZE];
    char values[128];
} SettingFacts;

SettingFacts help_setting_facts(const Setting *setting);

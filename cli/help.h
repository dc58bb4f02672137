#pragma once

#include "cli/command.h"

#include <stdio.h>

// `commands` ends with NULL.
void help_overview(FILE *out, const Command *const *commands);
void help_command(const Command *command);
void help_version(void);

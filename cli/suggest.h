// What may be typed next, from the declarations of the commands, the settings and the tasks.
#pragma once

#include "cli/command.h"

// The scripts of `fac completion` run `fac SUGGEST_WORD WORD...`, where the last word is the one being typed.
#define SUGGEST_WORD "__complete"

// Prints "WORD<tab>MEANING" for each, and the line ":files" if a file's name would do too. `commands` ends
// with nullptr.
void suggest(const Command *const *commands, int count, char **words);

// The lists that a sweep's command line holds.
#pragma once

#include "cli/command.h"

typedef struct {
    char **items; // they end with nullptr
    int count;
    size_t capacity;
} List;

[[gnu::format(printf, 2, 3)]] void list_add(List *list, const char *format, ...);
void list_clear(List *list);

// Adds each item of "a,b,c". "\," is a comma inside one. `name` is for the message.
bool list_split(List *list, const char *name, const char *text, Error *error);

// "1,2,7-9" or, if `may_be_count`, a lone N for 1-N.
bool list_seeds(List *list, const char *text, bool may_be_count, Error *error);

// The operands, which may have commas too. "all" is every built-in task.
bool list_tasks(List *list, const Arguments *arguments, Error *error);

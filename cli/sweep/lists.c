#include "cli/sweep/lists.h"

#include "actor/tasks/tasks.h"
#include "cli/sweep/grid.h"
#include "common/memory.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void list_add(List *list, const char *format, ...) {
    Bytes text = {0};
    FILE *file = memory_stream(&text);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fclose(file);
    list->items = memory_reserve(list->items, &list->capacity, (size_t)list->count + 2, sizeof *list->items);
    list->items[list->count++] = memory_copy_text(text.data);
    list->items[list->count] = nullptr;
    free(text.data);
}

void list_clear(List *list) {
    for (int i = 0; i < list->count; i++) free(list->items[i]);
    free(list->items);
    *list = (List){0};
}

bool list_split(List *list, const char *name, const char *text, Error *error) {
    char *item = memory_copy_text(text);
    const char *at = text;
    int length = 0;
    do {
        at += strspn(at, " ");
        for (length = 0; *at && *at != ','; item[length++] = *at++) at += at[0] == '\\' && at[1] == ',';
        list_add(list, "%.*s", length, item);
    } while (length > 0 && *at++);
    free(item);
    return length > 0 ||
           refuse(error, "%s: '%s' has an empty value; write a list as a,b,c, with no spaces", name, text);
}

static bool add_seeds(List *list, char *text, bool is_count, Error *error) {
    const double most = setting_find("seed")->high;
    char *dash = strchr(text + 1, '-');
    if (dash) *dash = '\0';
    int64_t first = 0;
    int64_t last = 0;
    if (!text_to_integer("seeds", text, is_count && !dash, most, &first, error) ||
        !text_to_integer("the end of a range of seeds", dash ? dash + 1 : text, (double)first, most, &last,
                         error))
        return false;
    if (is_count && !dash) first = 1;
    if (list->count + last - first >= MAX_SWEEP_RUNS)
        return refuse(error, "more than %d seeds", MAX_SWEEP_RUNS);
    for (int64_t seed = first; seed <= last; seed++) list_add(list, "%" PRId64, seed);
    return true;
}

bool list_seeds(List *list, const char *text, bool may_be_count, Error *error) {
    List parts = {0};
    bool ok = list_split(&parts, "seeds", text, error);
    for (int i = 0; ok && i < parts.count; i++)
        ok = add_seeds(list, parts.items[i], may_be_count && parts.count == 1, error);
    list_clear(&parts);
    return ok;
}

bool list_tasks(List *list, const Arguments *arguments, Error *error) {
    for (int i = 0; i < arguments->operand_count; i++) {
        const char *word = arguments->operands[i];
        if (strcmp(word, "all") == 0)
            for (const Task *const *task = task_catalog; *task; task++) list_add(list, "%s", (*task)->name);
        else if (access(word, F_OK) == 0)
            list_add(list, "%s", word);
        else if (!list_split(list, "tasks", word, error))
            return false;
    }
    return true;
}

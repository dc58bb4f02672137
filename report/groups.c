#include "report/groups.h"

#include "common/log.h"
#include "common/memory.h"
#include "report/labels.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const Curve *curve;
    const char *name; // its whole label
    int task, label;
    int origin; // the rank of its own label
} Entry;

// The index of a name in a list, to which it is added if it is new. -1 if the list is full.
static int intern(char **list, int *count, int limit, const char *name) {
    for (int i = *count - 1; i >= 0; i--)
        if (strcmp(list[i], name) == 0) return i;
    if (*count == limit) return -1;
    list[*count] = memory_copy_text(name);
    return (*count)++;
}

// As strcmp, but the numbers that follow a '=' go by value: tau=5e-05 is before tau=0.01.
static int compare_names(const char *a, const char *b) {
    for (size_t i = 0; a[i] && a[i] == b[i]; i++) {
        if (a[i] != '=') continue;
        const double x = strtod(a + i + 1, nullptr);
        const double y = strtod(b + i + 1, nullptr);
        if (x < y || x > y) return x < y ? -1 : 1;
    }
    return strcmp(a, b);
}

static int by_legend(const void *first, const void *second) {
    const Entry *a = first;
    const Entry *b = second;
    return a->origin != b->origin ? a->origin - b->origin : compare_names(a->name, b->name);
}

static int by_group(const void *first, const void *second) {
    const Entry *a = first;
    const Entry *b = second;
    if (a->task != b->task) return a->task - b->task;
    if (a->label != b->label) return a->label - b->label;
    const int order = strverscmp(a->curve->seed, b->curve->seed);
    return order ? order : (a->curve > b->curve) - (a->curve < b->curve);
}

// Curves that name no task join the others, if those are all of one task.
static const char *only_task(const Curves *curves) {
    const char *only = "";
    for (size_t i = 0; i < curves->count; i++) {
        const char *task = curves->items[i].task;
        if (*task && *only && strcmp(task, only) != 0) return "";
        if (*task) only = task;
    }
    return only;
}

static bool number_entries(Groups *groups, Entry *entries, const Curves *curves, Error *error) {
    const char *only = only_task(curves);
    char *origins[MAX_LABELS];
    int origin_count = 0;
    bool fits = true;
    for (Entry *entry = entries; fits && entry < entries + curves->count; entry++) {
        const char *task = *entry->curve->task ? entry->curve->task : only;
        entry->task = intern(groups->tasks, &groups->task_count, MAX_TASKS, task);
        entry->origin = intern(origins, &origin_count, MAX_LABELS, entry->curve->label);
        fits = entry->task >= 0 && entry->origin >= 0;
    }
    for (int i = 0; i < origin_count; i++) free(origins[i]);
    if (fits) qsort(entries, curves->count, sizeof *entries, by_legend);
    for (Entry *entry = entries; fits && entry < entries + curves->count; entry++) {
        entry->label = intern(groups->labels, &groups->label_count, MAX_LABELS, entry->name);
        fits = entry->label >= 0;
    }
    return fits || refuse(error, "more than %d tasks or %d labels; --tasks and --by make them fewer",
                          MAX_TASKS, MAX_LABELS);
}

static void gather(Groups *groups, Entry *entries, size_t count, bool warn) {
    qsort(entries, count, sizeof *entries, by_group);
    groups->items = memory_new(count, sizeof *groups->items);
    groups->curves = memory_new(count, sizeof *groups->curves);
    Group *group = nullptr;
    for (size_t i = 0; i < count; i++) {
        const Curve *curve = groups->curves[i] = entries[i].curve;
        if (!group || group->task != entries[i].task || group->label != entries[i].label) {
            group = &groups->items[groups->count++];
            *group = (Group){entries[i].task, entries[i].label, &groups->curves[i], 0};
        } else if (warn && *curve->seed && strcmp(curve->seed, entries[i - 1].curve->seed) == 0) {
            log_line("%s and %s are both seed %s of '%s', and both count; LABEL=PATH tells them apart",
                     entries[i - 1].curve->source, curve->source, curve->seed, entries[i].name);
        }
        group->count++;
    }
}

bool groups_form(Groups *groups, const Curves *curves, const char *by, Error *error) {
    *groups = (Groups){0};
    json_t *labels = labels_make(curves, by, error);
    if (!labels) return false;
    Entry *entries = memory_new(curves->count, sizeof *entries);
    for (size_t i = 0; i < curves->count; i++)
        entries[i] =
            (Entry){.curve = &curves->items[i], .name = json_string_value(json_array_get(labels, i))};
    const bool ok = number_entries(groups, entries, curves, error);
    if (ok) gather(groups, entries, curves->count, !by);
    free(entries);
    json_decref(labels);
    return ok;
}

void groups_clear(Groups *groups) {
    for (int i = 0; i < groups->task_count; i++) free(groups->tasks[i]);
    for (int i = 0; i < groups->label_count; i++) free(groups->labels[i]);
    free(groups->items);
    free(groups->curves);
}

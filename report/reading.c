#include "report/reading.h"

#include "common/file.h"
#include "common/log.h"
#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DEPTH = 8 };

const char *reading_metric(const Reading *reading) {
    if (reading->metric) return reading->metric;
    return reading->adopted ? reading->adopted : RETURN_METRIC;
}

const char *reading_x_name(const Reading *reading) {
    if (strcmp(reading->x, "frames") != 0 || strcmp(reading_metric(reading), RETURN_METRIC) == 0)
        return reading->x;
    for (size_t i = 0; i < reading->curves.count; i++)
        if (reading->curves.items[i].settings) return reading->x;
    return "step";
}

bool reading_has_read(const Reading *reading, const char *path) {
    char real[PATH_MAX];
    return realpath(path, real) && json_object_get(reading->visited, real);
}

static bool is_run(const char *folder) {
    char path[PATH_MAX];
    return file_join(path, folder, "metrics.jsonl", &(Error){0}) && access(path, F_OK) == 0;
}

static bool is_csv(const char *path) {
    return file_has_ending(path, ".csv") && !file_is_folder(path);
}

// A source that is named twice, or reached by two links, counts once.
static bool first_visit(json_t *visited, const char *path) {
    char real[PATH_MAX];
    if (!realpath(path, real)) return true;
    if (json_object_get(visited, real)) return false;
    json_object_set_new_nocheck(visited, real, json_true());
    return true;
}

// Published results lie in METHOD/TASK.csv. Any other file is named after its method.
static bool add_csv(Reading *reading, const char *path, const char *label, bool found, Error *error) {
    char copy[PATH_MAX];
    char stem[NAME_MAX + 1];
    char folder[PATH_MAX] = "";
    snprintf(copy, sizeof copy, "%s", path);
    snprintf(stem, sizeof stem, "%s", basename(copy));
    if (is_csv(path)) *strrchr(stem, '.') = '\0';
    if (!found && !reading->known_task(stem))
        return read_csv(reading, path, label, (CurveNames){stem, ""}, error);
    const char *method = realpath(dirname(copy), folder) ? basename(folder) : stem;
    return read_csv(reading, path, label, (CurveNames){method, stem}, error);
}

typedef struct {
    Reading *reading;
    const char *label;
    bool wants_runs; // or CSV files
    json_t *folders; // those entered
    int found;
} Search;

static int is_shown(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

// NOLINTNEXTLINE(misc-no-recursion): to MAX_DEPTH
static bool search_path(Search *search, const char *path, int depth, Error *error) {
    Reading *reading = search->reading;
    if (search->wants_runs ? is_run(path) : is_csv(path)) {
        search->found++;
        if (!first_visit(reading->visited, path)) return true;
        return search->wants_runs ? read_run(reading, path, search->label, error)
                                  : add_csv(reading, path, search->label, true, error);
    }
    if (depth == MAX_DEPTH || !file_is_folder(path) || !first_visit(search->folders, path)) return true;
    struct dirent **entries = nullptr;
    const int count = scandir(path, &entries, is_shown, versionsort);
    bool ok = count >= 0 || refuse(error, "cannot read %s: %s", path, strerror(errno));
    for (int i = 0; i < count; i++) {
        char inside[PATH_MAX];
        ok = ok && file_join(inside, path, entries[i]->d_name, error) &&
             search_path(search, inside, depth + 1, error);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static bool add_folder(Reading *reading, const char *folder, const char *label, Error *error) {
    Search search = {.reading = reading, .label = label};
    bool ok = true;
    for (int pass = 0; ok && pass < 2 && search.found == 0; pass++) {
        search.wants_runs = pass == 0;
        search.folders = json_object();
        ok = search_path(&search, folder, 0, error);
        json_decref(search.folders);
    }
    return ok && (search.found > 0 ||
                  refuse(error, "%s holds no run (a folder with metrics.jsonl) and no CSV file", folder));
}

static bool add_path(Reading *reading, const char *path, const char *label, Error *error) {
    if (file_is_folder(path)) return add_folder(reading, path, label, error);
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    if (strcmp(basename(copy), "metrics.jsonl") == 0) return add_folder(reading, dirname(copy), label, error);
    return !first_visit(reading->visited, path) || add_csv(reading, path, label, false, error);
}

bool reading_add(Reading *reading, const char *operand, Error *error) {
    if (!reading->visited) reading->visited = json_object();
    if (!reading->metrics) reading->metrics = json_object();

    // Both the label and the path may hold '=', so the path is the longest ending that exists.
    const char *path = operand;
    while (access(path, F_OK) != 0) {
        if (!strchr(path, '=')) return refuse(error, "cannot read %s: %s", operand, strerror(errno));
        path = strchr(path, '=') + 1;
    }
    char *label = memory_copy_text(operand);
    if (path != operand) label[path - operand - 1] = '\0';
    const bool ok = add_path(reading, path, path == operand ? nullptr : label, error);
    free(label);
    return ok && (reading->curves.count <= MAX_CURVES || refuse(error, "more than %d curves", MAX_CURVES));
}

static bool no_points(const Reading *reading, Error *error) {
    const char *metric = reading_metric(reading);
    if (json_object_size(reading->metrics) == 0 || json_object_get(reading->metrics, metric))
        return refuse(error, "there is no value of %s to plot", metric);
    Nearest nearest = {.typed = metric};
    char names[sizeof error->message] = "";
    const char *name = nullptr;
    json_t *unused = nullptr;
    json_object_foreach(reading->metrics, name, unused) {
        nearest_offer(&nearest, name);
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", *names ? ", " : "", name);
    }
    return refuse(error, "no metric '%s'; the nearest is '%s'. --metric takes: %s", metric, nearest.best,
                  names);
}

bool reading_finish(Reading *reading, Error *error) {
    Curves *curves = &reading->curves;
    bool any = false;
    for (size_t i = 0; i < curves->count; i++) any |= curves->items[i].count > 0;
    if (!any) return no_points(reading, error);

    // A source's curves lie together.
    bool has_points = false;
    for (size_t i = 0; i < curves->count; i++) {
        const Curve *curve = &curves->items[i];
        has_points |= curve->count > 0;
        if (i + 1 < curves->count && strcmp(curve->source, curve[1].source) == 0) continue;
        if (!has_points) log_line("%s has no %s, and is left out", curve->source, reading_metric(reading));
        has_points = false;
    }
    curves_prune(curves);
    curves_shorten_tasks(curves);
    return true;
}

void reading_clear(Reading *reading) {
    curves_clear(&reading->curves);
    free(reading->adopted);
    json_decref(reading->metrics);
    json_decref(reading->visited);
}

#include "common/csv.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/numbers.h"
#include "common/text.h"
#include "report/reading.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL, TASK, SEED, NAME_COUNT };
enum { MAX_NAME_BYTES = 1024 };

typedef struct {
    Reading *reading;
    const char *path;
    Csv *csv;
    int x, y, name_columns[NAME_COUNT]; // -1 if there is none
    const char *names[NAME_COUNT];      // for those
    json_t *indices;                    // of the curves, by their names
    size_t skipped;
} Table;

static bool names_a_metric(const char *name) {
    static const char *const others[] = {"",           "step",  "frames", "seconds",
                                         "iterations", "label", "task",   "seed"};
    for (int i = 0; i < COUNT(others); i++)
        if (text_same_name(name, others[i])) return false;
    return true;
}

static int find_metric(const Table *table) {
    Reading *reading = table->reading;
    const char *metric = reading_metric(reading);
    int column = csv_find(table->csv, metric);
    if (column < 0 && strcmp(metric, RETURN_METRIC) == 0) column = csv_find(table->csv, "reward");
    if (column >= 0) json_object_set_new(reading->metrics, metric, json_true());
    int count = 0;
    int last = -1;
    for (int i = 0; i < csv_columns(table->csv); i++) {
        if (i == table->x || !names_a_metric(csv_name(table->csv, i))) continue;
        json_object_set_new(reading->metrics, csv_name(table->csv, i), json_true());
        count++;
        last = i;
    }
    if (column >= 0 || count != 1 || reading->metric || reading->curves.count > 0) return column;
    reading->adopted = memory_copy_text(csv_name(table->csv, last));
    return last;
}

static Curve *find_curve(Table *table, Error *error) {
    const char *names[NAME_COUNT];
    char key[MAX_NAME_BYTES];
    size_t length = 0;
    for (int i = 0; i < NAME_COUNT; i++) {
        names[i] =
            table->name_columns[i] < 0 ? table->names[i] : csv_text(table->csv, table->name_columns[i]);
        const size_t size = strlen(names[i]) + 1;
        if (length + size > sizeof key) {
            error_set(error, STATUS_BAD_INPUT, "%s:%ld: the label, task and seed are longer than %d bytes",
                      table->path, (long)csv_line(table->csv), MAX_NAME_BYTES);
            return nullptr;
        }
        memcpy(key + length, names[i], size);
        length += size;
    }
    Curves *curves = &table->reading->curves;
    const json_t *index = json_object_getn(table->indices, key, length);
    if (index) return &curves->items[json_integer_value(index)];
    if (curves->count >= MAX_CURVES) {
        error_set(error, STATUS_BAD_INPUT, "%s: more than %d curves", table->path, MAX_CURVES);
        return nullptr;
    }
    json_object_setn_new_nocheck(table->indices, key, length, json_integer((json_int_t)curves->count));
    const char *task = table->reading->known_task(names[TASK]);
    Curve *curve = curves_add(curves, table->path, names[LABEL], task ? task : names[TASK], names[SEED]);
    char *point = strchr(curve->seed, '.');
    if (point && strcmp(point, ".0") == 0) *point = '\0'; // as pandas writes whole numbers
    return curve;
}

// As C, NumPy, pandas and R write a value that is missing or has diverged.
static bool is_gap(const char *text) {
    text += *text == '-' || *text == '+';
    return strcasecmp(text, "nan") == 0 || strcasecmp(text, "inf") == 0 ||
           strcasecmp(text, "infinity") == 0 || strcmp(text, "NA") == 0;
}

static bool read_row(Table *table, Error *error) {
    Curve *curve = find_curve(table, error);
    Point point = {0, NAN};
    if (!curve || !csv_number(table->csv, table->x, &point.x, error)) return false;
    const char *text = csv_text(table->csv, table->y);
    if (!*text) return true;
    if (!is_gap(text) && !csv_number(table->csv, table->y, &point.y, error)) return false;
    table->skipped += !curve_append(curve, point);
    return true;
}

static int by_x(const void *a, const void *b) {
    return doubles_ascending(&((const Point *)a)->x, &((const Point *)b)->x);
}

static bool sort_curve(const Table *table, Curve *curve, Error *error) {
    if (curve->count > 1) qsort(curve->points, curve->count, sizeof(Point), by_x);
    for (size_t i = 1; i < curve->count; i++)
        if (curve->points[i].x == curve->points[i - 1].x)
            return refuse(
                error,
                "%s has %s %.15g twice in one curve; columns named seed, label and task tell curves apart",
                table->path, csv_name(table->csv, table->x), curve->points[i].x);
    return true;
}

static bool read_rows(Table *table, Error *error) {
    Curves *curves = &table->reading->curves;
    const size_t first = curves->count;
    CsvStep step = CSV_END;
    while (table->y >= 0 && (step = csv_next(table->csv, error)) == CSV_ROW)
        if (!read_row(table, error)) return false;
    if (step == CSV_ERROR) return false;
    if (curves->count == first) curves_add(curves, table->path, "", "", ""); // so that it is reported
    for (size_t i = first; i < curves->count; i++)
        if (!sort_curve(table, &curves->items[i], error)) return false;
    if (table->skipped > 0)
        log_line("%s: values that are not finite, or beyond %g, are left out: %zu", table->path,
                 MAX_MAGNITUDE, table->skipped);
    return true;
}

bool read_csv(Reading *reading, const char *path, const char *label, CurveNames fallback, Error *error) {
    Table table = {reading, path, csv_open(path, error),
                   .names = {label ? label : fallback.label, fallback.task, ""}};
    if (!table.csv) return false;
    table.name_columns[LABEL] = csv_find(table.csv, "label");
    table.name_columns[TASK] = csv_find(table.csv, "task");
    table.name_columns[SEED] = csv_find(table.csv, "seed");
    table.indices = json_object();
    const size_t first = reading->curves.count;
    const bool by_step = strcmp(reading->x, "frames") == 0 && csv_find(table.csv, "frames") < 0;
    bool ok = csv_require(table.csv, by_step ? "step" : reading->x, &table.x, error);
    if (ok) table.y = find_metric(&table);
    ok = ok && read_rows(&table, error);

    // The user's label goes before the file's own.
    for (size_t i = first; label && table.name_columns[LABEL] >= 0 && i < reading->curves.count; i++) {
        char both[2 * MAX_NAME_BYTES];
        char **own = &reading->curves.items[i].label;
        snprintf(both, sizeof both, "%s%s%s", label, *label && **own ? ", " : "", *own);
        free(*own);
        *own = text_printable_copy(both);
    }
    json_decref(table.indices);
    csv_close(&table.csv);
    return ok;
}

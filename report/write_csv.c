#include "report/write_csv.h"

#include "common/csv.h"
#include "common/text.h"
#include "report/reading.h"

#include <string.h>

static void write_curve(FILE *file, const Groups *groups, const Group *group, const Curve *curve,
                        int repeat) {
    for (const Point *point = curve->points; point < curve->points + curve->count; point++) {
        char x[32];
        char y[32];
        text_from_real(point->x, x, sizeof x);
        text_from_real(point->y, y, sizeof y);
        fprintf(file, "%s,%s,", x, y);
        char seed[2048];
        snprintf(seed, sizeof seed, repeat ? "%s#%d" : "%s", curve->seed, repeat + 1);
        const char *names[] = {seed, groups->task_count > 1 ? groups->tasks[group->task] : nullptr,
                               groups->label_count > 1 ? groups->labels[group->label] : nullptr};
        for (int i = 0; i < COUNT(names); i++) {
            if (names[i] && i > 0) fputc(',', file);
            if (names[i]) csv_write_field(file, names[i]);
        }
        fputc('\n', file);
    }
}

Bytes write_csv(const Groups *groups, const char *x, const char *metric) {
    Bytes text = {0};
    FILE *file = memory_stream(&text);
    csv_write_field(file, strcmp(x, "frames") == 0 ? "step" : x);
    fputc(',', file);
    csv_write_field(file, strcmp(metric, RETURN_METRIC) == 0 ? "reward" : metric);
    fprintf(file, ",seed%s%s\n", groups->task_count > 1 ? ",task" : "",
            groups->label_count > 1 ? ",label" : "");
    for (const Group *group = groups->items; group < groups->items + groups->count; group++)
        // Curves that share a seed are numbered, or they would read back as one.
        for (int i = 0, repeat = 0; i < group->count; i++) {
            repeat =
                i > 0 && strcmp(group->curves[i]->seed, group->curves[i - 1]->seed) == 0 ? repeat + 1 : 0;
            write_curve(file, groups, group, group->curves[i], repeat);
        }
    fclose(file);
    return text;
}

#include "report/curves.h"

#include "common/memory.h"
#include "common/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Curve *curves_add(Curves *curves, const char *source, const char *label, const char *task, const char *seed) {
    curves->items = memory_reserve(curves->items, &curves->capacity, curves->count + 1, sizeof(Curve));
    Curve *curve = &curves->items[curves->count++];
    *curve = (Curve){.source = memory_copy_text(source),
                     .label = text_printable_copy(label),
                     .task = text_printable_copy(task),
                     .seed = text_printable_copy(seed)};
    return curve;
}

static void curve_clear(Curve *curve) {
    free(curve->source);
    free(curve->label);
    free(curve->task);
    free(curve->seed);
    json_decref(curve->settings);
    json_decref(curve->changed);
    free(curve->points);
}

void curves_prune(Curves *curves) {
    size_t kept = 0;
    for (size_t i = 0; i < curves->count; i++) {
        if (curves->items[i].count > 0)
            curves->items[kept++] = curves->items[i];
        else
            curve_clear(&curves->items[i]);
    }
    curves->count = kept;
}

void curves_shorten_tasks(Curves *curves) {
    json_t *owners = json_object(); // of each ending: its task, or "" if there are several
    for (const Curve *curve = curves->items; curve < curves->items + curves->count; curve++)
        for (const char *slash = strchr(curve->task, '/'); slash; slash = strchr(slash + 1, '/')) {
            const char *owner = json_string_value(json_object_get(owners, slash));
            const bool shared = owner && strcmp(owner, curve->task) != 0;
            json_object_set_new(owners, slash, json_string(shared ? "" : curve->task));
        }
    for (Curve *curve = curves->items; curve < curves->items + curves->count; curve++) {
        const char *ending = curve->task;
        for (const char *slash = strchr(curve->task, '/'); slash; slash = strchr(slash + 1, '/'))
            if (json_string_length(json_object_get(owners, slash)) > 0) ending = slash + 1;
        if (*curve->task == '/') memmove(curve->task, ending, strlen(ending) + 1);
    }
    json_decref(owners);
}

// Appends a task's curves to `kept`, and leaves them all zero in `curves`.
static size_t move_task(Curves *curves, const char *task, Curves *kept) {
    const size_t before = kept->count;
    for (Curve *curve = curves->items; curve < curves->items + curves->count; curve++) {
        if (!curve->task || !text_same_name(curve->task, task)) continue;
        kept->items[kept->count++] = *curve;
        *curve = (Curve){0};
    }
    return kept->count - before;
}

bool curves_keep_tasks(Curves *curves, const char *list, Error *error) {
    Curves kept = {memory_new(curves->count, sizeof(Curve)), 0, curves->count};
    char *copy = memory_copy_text(list);
    bool ok = true;
    for (char *rest = copy; ok && rest;) {
        const char *task = strsep(&rest, ",");
        task += strspn(task, " ");
        Nearest nearest = {.typed = task};
        for (size_t i = 0; i < curves->count; i++)
            if (curves->items[i].task) nearest_offer(&nearest, curves->items[i].task);
        ok = move_task(curves, task, &kept) > 0 ||
             refuse(error, "--tasks: no curve is of '%s'; the nearest is '%s'", task,
                    nearest.best ? nearest.best : "");
    }
    move_task(curves, "", &kept);
    free(copy);
    curves_clear(curves);
    *curves = kept;
    return ok;
}

void curves_clear(Curves *curves) {
    for (size_t i = 0; i < curves->count; i++) curve_clear(&curves->items[i]);
    free(curves->items);
    *curves = (Curves){0};
}

bool curve_append(Curve *curve, Point point) {
    if (!(fabs(point.x) <= MAX_MAGNITUDE && fabs(point.y) <= MAX_MAGNITUDE)) return false;
    curve->points = memory_reserve(curve->points, &curve->capacity, curve->count + 1, sizeof point);
    curve->points[curve->count++] = point;
    return true;
}

size_t curve_first_from(const Curve *curve, double x) {
    size_t low = 0;
    for (size_t high = curve->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (curve->points[middle].x < x)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool curve_value(const Curve *curve, double x, double *y) {
    const size_t at = curve_first_from(curve, x);
    if (at == curve->count || (at == 0 && curve->points[0].x > x)) return false;
    const Point after = curve->points[at];
    *y = after.y;
    if (after.x == x) return true;
    const Point before = curve->points[at - 1];
    *y = before.y + (after.y - before.y) * ((x - before.x) / (after.x - before.x));
    return true;
}

void curve_cut(Curve *curve, double x) {
    Point end = {x, 0};
    const bool reaches = curve_value(curve, x, &end.y);
    curve->count = curve_first_from(curve, x);
    if (reaches) curve_append(curve, end);
}

// A window spans two blocks of its own length: it is the tail of one and the head of the next. Nothing is
// subtracted, so one huge value does not spoil the means that follow it.
void curve_smooth(Curve *curve, size_t window) {
    Point *points = curve->points;
    long double *tails = memory_new(curve->count + 1, sizeof *tails);
    for (size_t i = curve->count; i-- > 0;) tails[i] = points[i].y + ((i + 1) % window ? tails[i + 1] : 0);
    long double head = 0;
    for (size_t i = 0; i < curve->count; i++) {
        head = points[i].y + (i % window ? head : 0);
        const long double tail = i >= window && (i + 1) % window ? tails[i + 1 - window] : 0;
        points[i].y = (double)((head + tail) / (long double)(i < window ? i + 1 : window));
    }
    free(tails);
}

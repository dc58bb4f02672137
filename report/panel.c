#include "report/panel.h"

#include "common/log.h"
#include "common/numbers.h"

#include <stdlib.h>

typedef struct {
    double low, high;
} Span;

static void include(Span *span, double value, bool log) {
    if (!log || value > 0) *span = (Span){fmin(span->low, value), fmax(span->high, value)};
}

double panel_widest(const Axis *axis, Pen pen) {
    double widest = 0;
    for (int i = 0; i < axis->tick_count; i++)
        widest = fmax(widest, pen.table->measure(pen.canvas, axis->ticks[i].text, TICK_SIZE));
    return widest;
}

// As many numbers as fit side by side.
static void fit_x(Axis *axis, Span span, bool log, double width, Pen pen) {
    for (int most = 7; most >= 2; most--) {
        axis_fit(axis, span.low, span.high, log, (double[]){0, 0}, most);
        double closest = INFINITY;
        double before = -INFINITY;
        for (const Tick *tick = axis->ticks; tick < axis->ticks + axis->tick_count; tick++) {
            if (!*tick->text) continue;
            closest = fmin(closest, width * (axis_share(axis, tick->value) - before));
            before = axis_share(axis, tick->value);
        }
        if (closest >= panel_widest(axis, pen) + 0.75 * TICK_SIZE) return;
    }
}

static void fit_y(Axis *axis, Span span, const Style *style, double height) {
    double margins[] = {0.04, 0.04};
    // Values that start near zero are shown from zero.
    if (!style->log_y && span.low >= 0 && span.low < 0.15 * span.high) {
        margins[0] = span.low > 0.01 * span.high ? 0 : 0.02;
        span.low = 0;
    }
    if (!isnan(style->y_min)) {
        span = (Span){style->y_min, fmax(span.high, style->y_min)};
        margins[0] = 0;
    }
    if (!isnan(style->y_max)) {
        span = (Span){fmin(span.low, style->y_max), style->y_max};
        margins[1] = 0;
    }
    axis_fit(axis, span.low, span.high, style->log_y, margins, height > 150 ? 8 : 6);
}

void panel_init(Panel *panel, const Groups *groups, int task, const Style *style, Point size, Pen pen) {
    *panel = (Panel){.groups = groups->items};
    while (panel->groups->task != task) panel->groups++;
    while (panel->groups + panel->count < groups->items + groups->count &&
           panel->groups[panel->count].task == task)
        panel->count++;
    panel->traces = memory_new((size_t)panel->count, sizeof *panel->traces);

    Span x = {INFINITY, -INFINITY};
    Span y = x;
    bool hidden = false;
    for (int g = 0; g < panel->count; g++) {
        const Trace trace = panel->traces[g] = trace_group(&panel->groups[g], style->band, style->log_x);
        for (const Sample *sample = trace.samples; sample < trace.samples + trace.count; sample++) {
            const Estimate e = sample->y;
            include(&x, sample->x, style->log_x);
            include(&y, e.high, style->log_y);
            // A band that nears zero would take up all of a logarithmic axis.
            include(&y, style->log_y ? fmax(e.low, e.centre / 10) : e.low, style->log_y);
            hidden |= style->log_y && e.centre <= 0;
        }
    }
    if (hidden) log_line("values of 0 or less lie below the logarithmic axis");
    if (!style->log_x && x.low > 0 && x.low < 0.15 * x.high) x.low = 0;
    fit_x(&panel->x, x, style->log_x, size.x, pen);
    fit_y(&panel->y, y, style, size.y);
}

void panel_clear(Panel *panel) {
    for (int g = 0; g < panel->count; g++) free(panel->traces[g].samples);
    free(panel->traces);
}

static Point place(const Panel *panel, Box box, double x, double y) {
    return (Point){box.left + box.width * axis_share(&panel->x, x),
                   box.top + box.height * (1 - axis_share(&panel->y, y))};
}

static void draw_axis(const Panel *panel, Box box, bool is_x, Pen pen) {
    const Axis *axis = is_x ? &panel->x : &panel->y;
    const Ink grid = {.colour = 0xe4e4e4, .opacity = 1, .width = 0.5};
    const Ink line = {.colour = 0x333333, .opacity = 1, .width = 0.6};
    const Point origin = {box.left, box.top + box.height};
    for (const Tick *tick = axis->ticks; tick < axis->ticks + axis->tick_count; tick++) {
        const double share = axis_share(axis, tick->value);
        const double length = *tick->text ? 3 : 1.5;
        const Point at = {origin.x + (is_x ? share * box.width : 0),
                          origin.y - (is_x ? 0 : share * box.height)};
        const Point across = is_x ? (Point){at.x, box.top} : (Point){box.left + box.width, at.y};
        const Point out = is_x ? (Point){at.x, at.y + length} : (Point){at.x - length, at.y};
        if (*tick->text && share > 1e-6) pen.table->stroke(pen.canvas, (Point[]){at, across}, 2, grid);
        pen.table->stroke(pen.canvas, (Point[]){at, out}, 2, line);
        const double width = pen.table->measure(pen.canvas, tick->text, TICK_SIZE);
        const Point start = is_x ? (Point){at.x - width / 2, at.y + TICK_GAP + 0.85 * TICK_SIZE}
                                 : (Point){at.x - TICK_GAP - width, at.y + 0.36 * TICK_SIZE};
        pen.table->write(pen.canvas, tick->text, TICK_SIZE, start, false);
    }
    if (!is_x)
        pen.table->stroke(pen.canvas,
                          (Point[]){{box.left, box.top}, origin, {box.left + box.width, origin.y}}, 3, line);
}

// The band stops where too few runs are left: it would narrow as if they agreed.
static void draw_band(const Panel *panel, int g, Box box, Point *points, Pen pen) {
    const Trace *trace = &panel->traces[g];
    const int fewest = panel->groups[g].count == 2 ? 2 : 3;
    int count = 0;
    for (int i = 0; i < 2 * trace->count; i++) {
        const bool top = i < trace->count;
        const Sample *sample = &trace->samples[top ? i : 2 * trace->count - 1 - i];
        if (sample->runs >= fewest)
            points[count++] = place(panel, box, sample->x, top ? sample->y.high : sample->y.low);
    }
    Ink ink = pen_ink(panel->groups[g].label);
    ink.opacity = panel->count > 6 ? 0.12 : 0.2;
    ink.width = 4;
    (count > 2 ? pen.table->fill : pen.table->stroke)(pen.canvas, points, count, ink);
}

// The line is thin where some of the runs are missing from the mean.
static void draw_line(const Panel *panel, int g, Box box, Point *points, Pen pen) {
    const Trace *trace = &panel->traces[g];
    int first = trace->count;
    int last = -1;
    for (int i = 0; i < trace->count; i++) {
        points[i] = place(panel, box, trace->samples[i].x, trace->samples[i].y.centre);
        if (trace->samples[i].runs < panel->groups[g].count) continue;
        first = (int)min_of(first, i);
        last = i;
    }
    Ink ink = pen_ink(panel->groups[g].label);
    Ink thin = ink;
    thin.width = 0.5;
    if (trace->count > box.width) ink.width = 0.9;
    if (first == last) ink.width = 4;
    if (first > 0) pen.table->stroke(pen.canvas, points, (int)min_of(first + 1, trace->count), thin);
    if (first > last) return;
    pen.table->stroke(pen.canvas, points + first, last - first + 1, ink);
    if (last + 1 < trace->count) pen.table->stroke(pen.canvas, points + last, trace->count - last, thin);
}

void panel_draw(const Panel *panel, Box box, Pen pen) {
    draw_axis(panel, box, true, pen);
    draw_axis(panel, box, false, pen);
    pen.table->clip(pen.canvas, &(Box){box.left - 2, box.top, box.width + 4, box.height});
    // Bands lie under all lines, and the first label on top.
    for (int pass = 0; pass < 2; pass++)
        for (int g = panel->count - 1; g >= 0; g--) {
            Point *points = memory_new(2 * (size_t)panel->traces[g].count, sizeof *points);
            (pass == 0 ? draw_band : draw_line)(panel, g, box, points, pen);
            free(points);
        }
    pen.table->clip(pen.canvas, nullptr);
}

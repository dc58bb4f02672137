#include "report/figure.h"

#include "common/numbers.h"
#include "common/system.h"
#include "report/legend.h"
#include "report/panel.h"

#include <stdlib.h>
#include <string.h>

#define MARGIN 6.0
#define GAP 4.0

// Every cell of the grid has the same size: room for the numbers and a heading, around a panel.
typedef struct {
    const Groups *groups;
    const Style *style;
    Pen pen;
    Panel *panels;
    Legend legend;
    int columns, rows;
    Point panel, cell;
    Point inset;  // of a panel in its cell
    Point corner; // of the grid
    double width, height;
} Figure;

// A grid from square to wide, with the fewest empty cells.
static int best_columns(int count) {
    int best = (int)ceil(sqrt(count));
    for (int columns = best + 1; columns <= (int)ceil(sqrt(2.5 * count)); columns++)
        if (round_up(count, columns) < round_up(count, best)) best = columns;
    return best;
}

static Paragraph heading(const Figure *f, int task) {
    return (Paragraph){f->groups->tasks[task], HEADING_SIZE, f->panel.x, true, false};
}

static Paragraph title(const Figure *f) {
    return (Paragraph){f->style->title, HEADING_SIZE + 2, f->width - 2 * MARGIN, true, false};
}

// The axes' names are written once, across the whole grid.
static Paragraph x_name(const Figure *f) {
    return (Paragraph){f->style->x_label, TEXT_SIZE, (f->columns - 1) * f->cell.x + f->panel.x, true, false};
}

static Paragraph y_name(const Figure *f) {
    return (Paragraph){f->style->y_label, TEXT_SIZE, (f->rows - 1) * f->cell.y + f->panel.y, true, true};
}

static void arrange_grid(Figure *f) {
    const int count = f->groups->task_count;
    f->columns = f->style->columns ? (int)min_of(f->style->columns, count) : best_columns(count);
    f->rows = (int)divide_up(count, f->columns);
    f->panel = (Point){280, 180};
    if (count > 1) f->panel = f->columns <= 3 ? (Point){180, 125} : (Point){130, 92};
    f->panels = memory_new((size_t)count, sizeof *f->panels);
    double overhang = 0; // of the last number on an x axis
    for (int task = 0; task < count; task++) {
        Panel *panel = &f->panels[task];
        panel_init(panel, f->groups, task, f->style, f->panel, f->pen);
        overhang = fmax(overhang, panel_widest(&panel->x, f->pen) / 2);
        f->inset.x = fmax(f->inset.x, fmax(panel_widest(&panel->y, f->pen) + TICK_GAP + GAP, overhang));
        f->inset.y = fmax(f->inset.y, pen_height(f->pen, heading(f, task)) + GAP);
    }
    f->cell = (Point){f->inset.x + f->panel.x + overhang,
                      f->inset.y + f->panel.y + TICK_GAP + TICK_SIZE + 1.5 * GAP};
}

static bool has_legend(const Groups *groups) {
    return groups->label_count > 1 || (*groups->labels[0] && strcmp(groups->labels[0], "fac") != 0);
}

static void arrange(Figure *f) {
    arrange_grid(f);
    f->corner.x = MARGIN + pen_height(f->pen, y_name(f));
    f->width = ceil(f->corner.x + f->columns * f->cell.x + MARGIN);
    f->corner.y = MARGIN + pen_height(f->pen, title(f)) + (*f->style->title ? GAP : 0);
    if (has_legend(f->groups)) legend_arrange(&f->legend, f->groups, f->width - 2 * MARGIN, f->pen);
    f->height =
        ceil(f->corner.y + f->rows * f->cell.y + pen_height(f->pen, x_name(f)) + f->legend.height + MARGIN);
}

static void draw(const Figure *f) {
    pen_write(f->pen, title(f), (Point){MARGIN, MARGIN});
    const Point first = {f->corner.x + f->inset.x, f->corner.y + f->inset.y};
    for (int task = 0; task < f->groups->task_count; task++) {
        const div_t place = div(task, f->columns);
        const Box box = {first.x + place.rem * f->cell.x, first.y + place.quot * f->cell.y, f->panel.x,
                         f->panel.y};
        const double above = pen_height(f->pen, heading(f, task)) + GAP / 2;
        pen_write(f->pen, heading(f, task), (Point){box.left, box.top - above});
        panel_draw(&f->panels[task], box, f->pen);
    }
    const double bottom = f->corner.y + f->rows * f->cell.y;
    pen_write(f->pen, y_name(f), (Point){MARGIN, first.y + y_name(f).width});
    pen_write(f->pen, x_name(f), (Point){first.x, bottom - GAP});
    const double left = first.x + (x_name(f).width - f->legend.width) / 2;
    legend_draw(&f->legend,
                (Point){clamp(left, MARGIN, f->width - MARGIN - f->legend.width),
                        bottom + pen_height(f->pen, x_name(f))},
                f->pen);
}

bool figure_draw(const Groups *groups, const Style *style, ImageFormat format, Bytes *out, Error *error) {
    char font[PATH_MAX];
    const CanvasTable *table = system_module("cairo", "canvas_table", error);
    if (!table || !system_installed(font, "share/fac/DejaVuSans.ttf", error)) return false;
    Figure figure = {.groups = groups, .style = style, .pen = {table, table->create(font, error)}};
    if (!figure.pen.canvas) return false;
    arrange(&figure);
    table->begin(figure.pen.canvas, format, figure.width, figure.height);
    draw(&figure);
    const bool ok = table->finish(figure.pen.canvas, out, error);
    table->destroy(figure.pen.canvas);
    for (int task = 0; task < groups->task_count; task++) panel_clear(&figure.panels[task]);
    free(figure.panels);
    return ok;
}

#include "report/legend.h"

#include "common/numbers.h"

#define SAMPLE_LENGTH 18.0
#define INDENT (SAMPLE_LENGTH + 6)
#define COLUMN_GAP 14.0

// Labels run down each column in turn.
static Paragraph entry(const Legend *legend, int label) {
    return (Paragraph){legend->groups->labels[label], TEXT_SIZE, legend->widths[label / legend->rows], false,
                       false};
}

static double row_height(const Legend *legend, int row, Pen pen) {
    double height = LINE_HEIGHT * TEXT_SIZE;
    for (int label = row; label < legend->groups->label_count; label += legend->rows)
        height = fmax(height, pen_height(pen, entry(legend, label)));
    return height + 2;
}

void legend_arrange(Legend *legend, const Groups *groups, double width, Pen pen) {
    const int count = groups->label_count;
    // Among many labels, a long one wraps rather than force them all into one column.
    const double widest = (count > 8 ? (width - COLUMN_GAP) / 2 : width) - INDENT;
    double natural[MAX_LABELS];
    for (int i = 0; i < count; i++)
        natural[i] = fmin(pen.table->measure(pen.canvas, groups->labels[i], TEXT_SIZE), widest);
    for (int rows = 1; rows <= count; rows++) {
        *legend = (Legend){.groups = groups, .rows = rows, .columns = (int)divide_up(count, rows)};
        for (int i = 0; i < count; i++) legend->widths[i / rows] = fmax(legend->widths[i / rows], natural[i]);
        legend->width = -COLUMN_GAP;
        for (int c = 0; c < legend->columns; c++) legend->width += INDENT + legend->widths[c] + COLUMN_GAP;
        if (legend->width <= width + 0.01) break;
    }
    for (int row = 0; row < legend->rows; row++) legend->height += row_height(legend, row, pen);
}

void legend_draw(const Legend *legend, Point corner, Pen pen) {
    for (int row = 0; row < legend->rows; row++) {
        double x = corner.x;
        const double middle = corner.y + 0.62 * TEXT_SIZE;
        for (int label = row; label < legend->groups->label_count; label += legend->rows) {
            const Paragraph text = entry(legend, label);
            Ink ink = pen_ink(label);
            ink.width = 1.6;
            pen.table->stroke(pen.canvas, (Point[]){{x, middle}, {x + SAMPLE_LENGTH, middle}}, 2, ink);
            pen_write(pen, text, (Point){x + INDENT, corner.y});
            x += INDENT + text.width + COLUMN_GAP;
        }
        corner.y += row_height(legend, row, pen);
    }
}

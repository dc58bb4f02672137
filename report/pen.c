#include "report/pen.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LINE_BYTES = 1024 };

// The first seven colours are Okabe and Ito's, which colour-blind readers can tell apart.
Ink pen_ink(int index) {
    static const uint32_t colours[] = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00,
                                       0x56b4e9, 0x222222, 0x7b3fa0, 0x8c6d31, 0x999999};
    static const double dashes[][4] = {{0}, {3, 2.2, 3, 2.2}, {0.1, 1.9, 0.1, 1.9}, {4, 2, 0.1, 2}};
    Ink ink = {.colour = colours[index % COUNT(colours)], .opacity = 1, .width = 1.3};
    memcpy(ink.dashes, dashes[index / COUNT(colours) % COUNT(dashes)], sizeof ink.dashes);
    return ink;
}

// Copies out as much as fits, up to a space or past a hyphen if there is one, and returns the rest.
static const char *take_line(Pen pen, Paragraph paragraph, const char *text, char line[LINE_BYTES]) {
    int length = 0;
    int split = 0;
    for (double width = 0; text[length];) {
        int bytes = 1;
        while ((text[length + bytes] & 0xc0) == 0x80) bytes++;
        snprintf(line, LINE_BYTES, "%.*s", bytes, text + length);
        width += pen.table->measure(pen.canvas, line, paragraph.size);
        if (text[length] == ' ' ||
            (length > 1 && text[length - 1] == '-' && isalpha((unsigned char)text[length])))
            split = length;
        if (length > 0 && (width > paragraph.width + 0.01 || length + bytes >= LINE_BYTES)) break;
        length += bytes;
    }
    if (text[length] && split > 0) length = split;
    snprintf(line, LINE_BYTES, "%.*s", length, text);
    return text + length + strspn(text + length, " ");
}

double pen_height(Pen pen, Paragraph paragraph) {
    char line[LINE_BYTES];
    int lines = 0;
    for (const char *rest = paragraph.text; *rest; lines++) rest = take_line(pen, paragraph, rest, line);
    return lines * LINE_HEIGHT * paragraph.size;
}

void pen_write(Pen pen, Paragraph paragraph, Point corner) {
    char line[LINE_BYTES];
    int lines = 0;
    for (const char *rest = paragraph.text; *rest; lines++) {
        rest = take_line(pen, paragraph, rest, line);
        const double spare = paragraph.width - pen.table->measure(pen.canvas, line, paragraph.size);
        const double along = paragraph.centred ? spare / 2 : 0;
        const double down = (lines * LINE_HEIGHT + 0.95) * paragraph.size;
        const Point at = paragraph.upright ? (Point){corner.x + down, corner.y - along}
                                           : (Point){corner.x + along, corner.y + down};
        pen.table->write(pen.canvas, line, paragraph.size, at, paragraph.upright);
    }
}

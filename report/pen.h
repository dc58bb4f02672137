// What the parts of a figure draw with: the canvas, the labels' inks, and text that wraps.
#pragma once

#include "report/canvas.h"

#define TICK_SIZE 8.0
#define TEXT_SIZE 9.0
#define HEADING_SIZE 10.0
#define LINE_HEIGHT 1.25 // in sizes

typedef struct {
    const CanvasTable *table;
    Canvas *canvas;
} Pen;

// The line of the `index`th label.
Ink pen_ink(int index);

typedef struct {
    const char *text;
    double size;
    double width; // at which it wraps
    bool centred; // in that width
    bool upright;
} Paragraph;

double pen_height(Pen pen, Paragraph paragraph);
// `corner` is the top left as the text is read: for upright text, the bottom left.
void pen_write(Pen pen, Paragraph paragraph, Point corner);

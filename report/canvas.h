// Something to draw on. report/cairo/ fills this table, as a module, so that training needs no graphics
// library. Lengths are in points (1/72 inch), from the top left.
#pragma once

#include "common/error.h"
#include "common/memory.h"
#include "report/curves.h"

#include <stdint.h>

typedef enum { IMAGE_PNG, IMAGE_SVG, IMAGE_PDF } ImageFormat;

typedef struct {
    double left, top, width, height;
} Box;

typedef struct {
    uint32_t colour; // 0xRRGGBB
    double opacity;
    double width;     // of a line
    double dashes[4]; // lengths on and off, in widths; all 0 for a solid line
} Ink;

typedef struct Canvas Canvas;

typedef struct {
    // A new canvas can measure text. It can draw once it has begun.
    Canvas *(*create)(const char *font_path, Error *error);
    void (*destroy)(Canvas *canvas);
    double (*measure)(Canvas *canvas, const char *text, double size);
    void (*begin)(Canvas *canvas, ImageFormat format, double width, double height);
    // The caller frees `out->data`.
    bool (*finish)(Canvas *canvas, Bytes *out, Error *error);

    void (*clip)(Canvas *canvas, const Box *box); // nullptr lifts it
    void (*stroke)(Canvas *canvas, const Point *points, int count, Ink ink);
    void (*fill)(Canvas *canvas, const Point *points, int count, Ink ink);
    // `at` is the start of the baseline. Upright text runs from bottom to top.
    void (*write)(Canvas *canvas, const char *text, double size, Point at, bool upright);
} CanvasTable;

extern const CanvasTable canvas_table;

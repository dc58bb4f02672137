#include "report/canvas.h"

#include <cairo-ft.h>
#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PIXELS_PER_POINT 3.0
#define MOST_PIXELS 16e6 // a larger figure gets fewer to the point

struct Canvas {
    cairo_font_face_t *font;
    cairo_t *cairo;
    ImageFormat format;
    Bytes bytes;
    size_t capacity;
};

static cairo_status_t collect(void *context, const unsigned char *data, unsigned length) {
    Canvas *canvas = context;
    canvas->bytes.data =
        memory_reserve(canvas->bytes.data, &canvas->capacity, canvas->bytes.size + length, 1);
    memcpy((char *)canvas->bytes.data + canvas->bytes.size, data, length);
    canvas->bytes.size += length;
    return CAIRO_STATUS_SUCCESS;
}

// Takes `surface` over. Without hinting, text has the same width in every format.
static void draw_on(Canvas *canvas, cairo_surface_t *surface) {
    cairo_destroy(canvas->cairo);
    canvas->cairo = cairo_create(surface);
    cairo_surface_destroy(surface);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_set_font_options(canvas->cairo, options);
    cairo_font_options_destroy(options);
    cairo_set_font_face(canvas->cairo, canvas->font);
    cairo_set_line_join(canvas->cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_set_line_cap(canvas->cairo, CAIRO_LINE_CAP_ROUND);
}

static void close_library(void *library) {
    FT_Done_FreeType(library);
}

static Canvas *create(const char *font_path, Error *error) {
    static const cairo_user_data_key_t key;
    FT_Library library = nullptr;
    FT_Face face = nullptr;
    if (FT_Init_FreeType(&library) != 0 || FT_New_Face(library, font_path, 0, &face) != 0) {
        FT_Done_FreeType(library);
        error_set(error, STATUS_FAILED, "cannot load the font %s", font_path);
        return nullptr;
    }
    Canvas *canvas = memory_new(1, sizeof *canvas);
    canvas->font = cairo_ft_font_face_create_for_ft_face(face, 0);
    // cairo's caches may keep the font after the canvas has gone.
    cairo_font_face_set_user_data(canvas->font, &key, library, close_library);
    draw_on(canvas, cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1, 1));
    return canvas;
}

static void destroy(Canvas *canvas) {
    cairo_destroy(canvas->cairo);
    cairo_font_face_destroy(canvas->font);
    free(canvas->bytes.data);
    free(canvas);
}

static double measure(Canvas *canvas, const char *text, double size) {
    cairo_text_extents_t extents;
    cairo_set_font_size(canvas->cairo, size);
    cairo_text_extents(canvas->cairo, text, &extents);
    return extents.x_advance;
}

static void begin(Canvas *canvas, ImageFormat format, double width, double height) {
    canvas->format = format;
    if (format == IMAGE_PNG) {
        const double scale =
            fmin(fmin(PIXELS_PER_POINT, sqrt(MOST_PIXELS / (width * height))), 32000 / fmax(width, height));
        draw_on(canvas,
                cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)(width * scale), (int)(height * scale)));
        cairo_scale(canvas->cairo, scale, scale);
    } else if (format == IMAGE_SVG) {
        cairo_surface_t *surface = cairo_svg_surface_create_for_stream(collect, canvas, width, height);
        cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PT);
        draw_on(canvas, surface);
    } else {
        cairo_surface_t *surface = cairo_pdf_surface_create_for_stream(collect, canvas, width, height);
        // LaTeX takes version 1.5. The date is fixed so that the bytes are.
        cairo_pdf_surface_restrict_to_version(surface, CAIRO_PDF_VERSION_1_5);
        cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATE_DATE, "1970-01-01T00:00:00Z");
        draw_on(canvas, surface);
    }
    cairo_set_source_rgb(canvas->cairo, 1, 1, 1);
    cairo_paint(canvas->cairo);
}

static bool finish(Canvas *canvas, Bytes *out, Error *error) {
    cairo_surface_t *surface = cairo_get_target(canvas->cairo);
    cairo_status_t status = cairo_status(canvas->cairo);
    if (!status && canvas->format == IMAGE_PNG)
        status = cairo_surface_write_to_png_stream(surface, collect, canvas);
    cairo_surface_finish(surface);
    if (!status) status = cairo_surface_status(surface);
    if (status) return fail(error, "cannot draw the plot: %s", cairo_status_to_string(status));
    *out = canvas->bytes;
    canvas->bytes = (Bytes){0};
    canvas->capacity = 0;
    return true;
}

static void clip(Canvas *canvas, const Box *box) {
    cairo_reset_clip(canvas->cairo);
    if (!box) return;
    cairo_rectangle(canvas->cairo, box->left, box->top, box->width, box->height);
    cairo_clip(canvas->cairo);
}

static void trace_path(cairo_t *cairo, const Point *points, int count, Ink ink) {
    cairo_set_source_rgba(cairo, (ink.colour >> 16) / 255.0, (ink.colour >> 8 & 255) / 255.0,
                          (ink.colour & 255) / 255.0, ink.opacity);
    cairo_new_path(cairo);
    for (int i = 0; i < count; i++) cairo_line_to(cairo, points[i].x, points[i].y);
}

static void stroke(Canvas *canvas, const Point *points, int count, Ink ink) {
    double dashes[COUNT(ink.dashes)];
    for (int i = 0; i < COUNT(dashes); i++) dashes[i] = ink.dashes[i] * ink.width;
    trace_path(canvas->cairo, points, count, ink);
    if (count == 1) cairo_close_path(canvas->cairo); // which makes it a dot
    cairo_set_dash(canvas->cairo, dashes, count > 1 && dashes[0] > 0 ? COUNT(dashes) : 0, 0);
    cairo_set_line_width(canvas->cairo, ink.width);
    cairo_stroke(canvas->cairo);
}

static void fill(Canvas *canvas, const Point *points, int count, Ink ink) {
    trace_path(canvas->cairo, points, count, ink);
    cairo_fill(canvas->cairo);
}

static void write_text(Canvas *canvas, const char *text, double size, Point at, bool upright) {
    cairo_save(canvas->cairo);
    cairo_set_source_rgb(canvas->cairo, 0.1, 0.1, 0.1);
    cairo_set_font_size(canvas->cairo, size);
    cairo_move_to(canvas->cairo, at.x, at.y);
    if (upright) cairo_rotate(canvas->cairo, -M_PI / 2);
    cairo_show_text(canvas->cairo, text);
    cairo_restore(canvas->cairo);
}

const CanvasTable canvas_table = {create, destroy, measure, begin, finish, clip, stroke, fill, write_text};

#include "common/numbers.h"
#include "report/scores.h"

#include <string.h>

enum { MAX_COLUMNS = 6 };

static int characters(const char *text) {
    int count = 0;
    for (; *text; text++) count += ((*text & 0xc0) != 0x80) + (*text == '|');
    return count;
}

static void print_cell(const char *text, int width, bool right, FILE *out) {
    const int padding = width - characters(text);
    fprintf(out, "| %*s", right ? padding : 0, "");
    for (; *text; text++) fprintf(out, "%s%c", *text == '|' ? "\\" : "", *text);
    fprintf(out, "%*s ", right ? 0 : padding, "");
}

// Takes over `rows`, arrays of strings whose first is the header. Columns after the `names` are numbers.
static void print_table(json_t *rows, int names, FILE *out) {
    const int columns = (int)json_array_size(json_array_get(rows, 0));
    int widths[MAX_COLUMNS] = {0};
    size_t index = 0;
    json_t *row = nullptr;
    json_array_foreach(rows, index, row) {
        for (int c = 0; c < columns; c++)
            widths[c] = (int)max_of(widths[c], characters(json_string_value(json_array_get(row, (size_t)c))));
    }
    json_array_foreach(rows, index, row) {
        for (int c = 0; c < columns; c++)
            print_cell(json_string_value(json_array_get(row, (size_t)c)), widths[c], c >= names, out);
        fputs("|\n", out);
        for (int c = 0; index == 0 && c < columns; c++) {
            fputc('|', out);
            for (int i = 0; i <= widths[c]; i++) fputc('-', out);
            fprintf(out, "%c%s", c >= names ? ':' : '-', c + 1 == columns ? "|\n" : "");
        }
    }
    json_decref(rows);
}

static double number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

typedef struct {
    char text[32];
} Number;

// Four digits, but never an exponent in place of a few more.
static Number spell(double value) {
    Number spelt;
    const bool whole = fabs(value) < 1e10 && (fabs(value) >= 999.95 || value == floor(value));
    snprintf(spelt.text, sizeof spelt.text, whole ? "%.0f" : "%#.4g", value);
    return spelt;
}

static json_t *amount(double value) {
    return json_string(spell(value).text);
}

static json_t *range(double low, double high) {
    return json_sprintf("%s to %s", spell(low).text, spell(high).text);
}

static json_t *interval(const json_t *row, size_t strata) {
    return number(row, "runs") > (double)strata ? range(number(row, "low"), number(row, "high"))
                                                : json_string("-");
}

static json_t *ends(const json_t *row) {
    double low = INFINITY;
    double high = -INFINITY;
    size_t index = 0;
    json_t *end = nullptr;
    json_array_foreach(json_object_get(row, "at"), index, end) {
        low = fmin(low, json_number_value(end));
        high = fmax(high, json_number_value(end));
    }
    return low == high ? amount(low) : range(low, high);
}

void scores_print(const json_t *scores, FILE *out) {
    json_t *rows = json_pack("[[sss O s O]]", "task", "label", "runs", json_object_get(scores, "metric"),
                             "95% interval", json_object_get(scores, "x"));
    size_t index = 0;
    json_t *row = nullptr;
    json_array_foreach(json_object_get(scores, "scores"), index, row) {
        json_array_append_new(rows, json_pack("[OO oooo]", json_object_get(row, "task"),
                                              json_object_get(row, "label"), amount(number(row, "runs")),
                                              amount(number(row, "mean")), interval(row, 1), ends(row)));
    }
    print_table(rows, 2, out);
    if (json_array_size(json_object_get(scores, "iqm")) == 0) return;

    rows = json_pack("[[sssss]]", "label", "tasks", "runs", "interquartile mean", "95% interval");
    json_array_foreach(json_object_get(scores, "iqm"), index, row) {
        const size_t tasks = json_array_size(json_object_get(row, "tasks"));
        json_array_append_new(rows, json_pack("[O oooo]", json_object_get(row, "label"),
                                              amount((double)tasks), amount(number(row, "runs")),
                                              amount(number(row, "iqm")), interval(row, tasks)));
    }
    fputc('\n', out);
    print_table(rows, 1, out);
}

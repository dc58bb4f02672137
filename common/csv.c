#include "common/csv.h"

#include "common/decimal.h"
#include "common/memory.h"
#include "common/text.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_BYTES = 4 * CSV_MAX_ROW_BYTES };

struct Csv {
    const char *path;
    FILE *file;
    char *buffer, *at, *end; // *end is 0
    char stops[4];           // the separator, then the line ends
    int64_t line, next_line;
    int columns, count; // of the header, and of the row
    char *names[CSV_MAX_COLUMNS];
    char *fields[CSV_MAX_COLUMNS];
    char mark;         // the decimal mark, once a number has shown it
    bool mark_is_sure; // by a number in which it cannot separate thousands
    Error doubt;       // about the first number that had it
};

// Keeps at least a longest row ahead in the buffer, so that no row is ever split.
static bool refill(Csv *csv, Error *error) {
    const size_t left = (size_t)(csv->end - csv->at);
    if (left > CSV_MAX_ROW_BYTES + 2 || feof(csv->file)) return true;
    csv->at = memmove(csv->buffer, csv->at, left);
    const size_t got = fread(csv->buffer + left, 1, BUFFER_BYTES - left, csv->file);
    csv->end = csv->buffer + left + got;
    *csv->end = '\0'; // NOLINT(clang-analyzer-security.ArrayBound): fread gave no more than was asked
    if (ferror(csv->file)) return refuse(error, "cannot read %s: %s", csv->path, strerror(errno));
    return !memchr(csv->buffer + left, 0, got) ||
           refuse(error, "%s is not UTF-8 text (it has zero bytes): save it as \"CSV UTF-8\"", csv->path);
}

static bool bad_row(const Csv *csv, const char *problem, Error *error) {
    return refuse(error, "%s:%" PRId64 ": %s", csv->path, csv->line, problem);
}

static bool is_padding(const Csv *csv, char c) {
    return c == ' ' || (c == '\t' && csv->stops[0] != '\t');
}

// Takes the quotes off the field at `csv->at`, in place, and moves past it. Returns its new end, or nullptr.
static char *unquote(Csv *csv, Error *error) {
    char *to = csv->at;
    char *at = csv->at + 1;
    for (; *at && (*at != '"' || at[1] == '"'); at++) {
        at += *at == '"';
        csv->next_line += *at == '\n';
        *to++ = *at;
    }
    if (!*at) return bad_row(csv, "a quote is never closed", error), nullptr;
    for (at++; is_padding(csv, *at);) at++;
    if (!strchr(csv->stops, *at)) return bad_row(csv, "there is text after a closing quote", error), nullptr;
    csv->at = at;
    return to;
}

// Cuts the next line into fields. `count` leaves out the empty fields past the header's last.
static bool split_line(Csv *csv, bool *empty, Error *error) {
    const char *start = csv->at;
    csv->line = csv->next_line++;
    csv->count = 0;
    *empty = true;
    char stop = csv->stops[0];
    for (int i = 0; stop == csv->stops[0]; i++) {
        if (i == CSV_MAX_COLUMNS) return bad_row(csv, "more than the limit of 16384 columns", error);
        while (is_padding(csv, *csv->at)) csv->at++;
        char *field = csv->at;
        char *end = *field == '"' ? unquote(csv, error) : (csv->at += strcspn(field, csv->stops));
        if (!end) return false;
        stop = *csv->at;
        csv->at += stop != '\0';
        while (field < end && is_padding(csv, *field)) field++;
        while (field < end && is_padding(csv, end[-1])) end--;
        *end = '\0';
        csv->fields[i] = field;
        *empty &= !*field;
        if (*field || i < csv->columns) csv->count = i + 1;
    }
    csv->at += stop == '\r' && *csv->at == '\n';
    return csv->at - start <= CSV_MAX_ROW_BYTES ||
           bad_row(csv, "a row is longer than the limit of 1 MiB", error);
}

static CsvStep next_filled_line(Csv *csv, Error *error) {
    for (bool empty = true; empty;) {
        if (!refill(csv, error)) return CSV_ERROR;
        if (csv->at == csv->end) return CSV_END;
        if (!split_line(csv, &empty, error)) return CSV_ERROR;
    }
    return CSV_ROW;
}

// The commonest one outside quotes, on the first line that has any text.
static char find_separator(const char *at) {
    const char separators[] = ",;\t";
    int counts[3] = {0};
    bool quoted = false;
    for (bool text = false; *at && (quoted || !text || !strchr("\r\n", *at)); at++) {
        quoted ^= *at == '"';
        text |= !strchr(",;\t \r\n", *at);
        for (int i = 0; i < 3; i++) counts[i] += !quoted && *at == separators[i];
    }
    const int best = counts[1] > counts[0];
    return separators[counts[2] > counts[best] ? 2 : best];
}

static bool read_header(Csv *csv, Error *error) {
    if (!refill(csv, error)) return false;
    if (strncmp(csv->at, "\xef\xbb\xbf", 3) == 0) csv->at += 3;
    if (strncasecmp(csv->at, "sep=", 4) == 0) csv->at += strcspn(csv->at, "\r\n"); // Excel's hint
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): strcspn stops at the buffer's last 0
    if (*csv->at == '#') csv->at++; // NumPy's savetxt
    snprintf(csv->stops, sizeof csv->stops, "%c\r\n", find_separator(csv->at));
    const CsvStep step = next_filled_line(csv, error);
    if (step == CSV_END) return refuse(error, "%s is empty", csv->path);
    if (step == CSV_ERROR) return false;
    for (int i = 0; i < csv->count; i++) {
        if (*csv->fields[i] && csv_find(csv, csv->fields[i]) >= 0)
            return refuse(error, "%s has two columns named '%s'", csv->path, csv->fields[i]);
        csv->names[csv->columns++] = memory_copy_text(csv->fields[i]);
    }
    return true;
}

Csv *csv_open(const char *path, Error *error) {
    FILE *file = fopen(path, "re");
    if (!file) {
        error_set(error, STATUS_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
        return nullptr;
    }
    Csv *csv = memory_new(1, sizeof *csv);
    csv->path = path;
    csv->file = file;
    csv->buffer = csv->at = csv->end = memory_new(BUFFER_BYTES + 1, 1);
    csv->next_line = 1;
    if (!read_header(csv, error)) csv_close(&csv);
    return csv;
}

void csv_close(Csv **csv) {
    if (!*csv) return;
    fclose((*csv)->file);
    for (int i = 0; i < (*csv)->columns; i++) free((*csv)->names[i]);
    free((*csv)->buffer);
    free(*csv);
    *csv = nullptr;
}

int csv_columns(const Csv *csv) {
    return csv->columns;
}

const char *csv_name(const Csv *csv, int column) {
    return csv->names[column];
}

int csv_find(const Csv *csv, const char *name) {
    for (int i = 0; i < csv->columns; i++)
        if (text_same_name(csv->names[i], name)) return i;
    return -1;
}

bool csv_require(const Csv *csv, const char *name, int *column, Error *error) {
    *column = csv_find(csv, name);
    if (*column >= 0) return true;
    char header[200] = "";
    for (int i = 0; i < csv->columns; i++)
        snprintf(header + strlen(header), sizeof header - strlen(header), "%s'%s'", i ? ", " : "",
                 csv->names[i]);
    return refuse(error, "%s has no column '%s'; its first row, the header, has %s%s", csv->path, name,
                  header, strlen(header) + 1 == sizeof header ? "..." : "");
}

CsvStep csv_next(Csv *csv, Error *error) {
    const CsvStep step = next_filled_line(csv, error);
    if (step == CSV_END && csv->mark == ',' && !csv->mark_is_sure) {
        *error = csv->doubt;
        return CSV_ERROR;
    }
    if (step != CSV_ROW || csv->count == csv->columns) return step;
    const bool commas = csv->count > csv->columns && csv->stops[0] == ',';
    error_set(error, STATUS_BAD_INPUT, "%s:%" PRId64 ": %d fields, but the header has %d%s", csv->path,
              csv->line, csv->count, csv->columns,
              commas ? " (decimal commas need semicolons between the fields)" : "");
    return CSV_ERROR;
}

int64_t csv_line(const Csv *csv) {
    return csv->line;
}

const char *csv_text(const Csv *csv, int column) {
    return csv->fields[column];
}

void csv_place(const Csv *csv, int column, Error *error) {
    error_prefix(error, "%s:%" PRId64 ": column '%s'", csv->path, csv->line, csv->names[column]);
}

// A file has one decimal mark. Where it seems to have two, one of them separates thousands.
static bool note_mark(Csv *csv, int column, const Decimal *number, Error *error) {
    const char *text = csv->fields[column];
    if (csv->mark && csv->mark != number->mark)
        return refuse(error,
                      "'%.40s' has a '%c' and earlier numbers a '%c': use one decimal mark, and no "
                      "thousands separators",
                      text, number->mark, csv->mark);
    if (!csv->mark) {
        error_set(&csv->doubt, STATUS_BAD_INPUT,
                  "the comma in '%.40s' may be a decimal comma or separate "
                  "thousands: save with decimal points, and no thousands separators",
                  text);
        csv_place(csv, column, &csv->doubt);
    }
    csv->mark = number->mark;
    csv->mark_is_sure |= !number->may_be_group;
    return true;
}

static bool read_number(Csv *csv, int column, double *out, Error *error) {
    const char *text = csv->fields[column];
    Decimal number;
    if (decimal_read(text, &number) && isfinite(number.value)) {
        *out = number.value;
        return !number.mark || (csv->mark_is_sure && number.mark == csv->mark) ||
               note_mark(csv, column, &number, error);
    }
    *out = strcasecmp(text, "true") == 0;
    if (*out == 1 || strcasecmp(text, "false") == 0) return true;
    if (!*text) return refuse(error, "it is empty, and must hold a number");
    return refuse(error, "'%.40s' is not a finite number such as -1234.5 or 1e-3", text);
}

bool csv_number(Csv *csv, int column, double *out, Error *error) {
    if (read_number(csv, column, out, error)) return true;
    csv_place(csv, column, error);
    return false;
}

void csv_write_field(FILE *file, const char *text) {
    const bool quoted = text[strcspn(text, ",;\t\"\r\n")] != '\0';
    if (quoted) fputc('"', file);
    for (; *text; text++) {
        if (*text == '"') fputc('"', file);
        fputc(*text, file);
    }
    if (quoted) fputc('"', file);
}

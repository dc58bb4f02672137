// Tables as spreadsheets save them, read a row at a time in constant memory.
//
// The first row names the columns. Commas, semicolons or tabs separate them, whichever the header uses.
// Lines end in LF, CRLF or CR. A byte-order mark, empty rows and the spaces around a field are dropped.
#pragma once

#include "common/error.h"

#include <stdint.h>
#include <stdio.h>

enum { CSV_MAX_ROW_BYTES = 1 << 20, CSV_MAX_COLUMNS = 16384 };

typedef struct Csv Csv;

// Opens a file or a pipe and reads its header. `path` must outlive the reader.
Csv *csv_open(const char *path, Error *error);
void csv_close(Csv **csv);

int csv_columns(const Csv *csv);
// As the header spells it. It may be empty.
const char *csv_name(const Csv *csv, int column);
// The column whose name is this but for case, and ' ' or '-' against '_'; or -1.
int csv_find(const Csv *csv, const char *name);
// The same, but a missing column is an error, which shows the header.
bool csv_require(const Csv *csv, const char *name, int *column, Error *error);

typedef enum { CSV_ROW, CSV_END, CSV_ERROR } CsvStep;

// Moves to the next row. Trust the numbers only after CSV_END: whether "1,234" is a decimal may be settled
// by any later number, and it is an error at the end if none did.
CsvStep csv_next(Csv *csv, Error *error);

// The line on which the row starts, from 1.
int64_t csv_line(const Csv *csv);
// A field of the row, until the next row.
const char *csv_text(const Csv *csv, int column);
// A finite number with a decimal point or comma, correctly rounded. TRUE and FALSE are 1 and 0.
bool csv_number(Csv *csv, int column, double *out, Error *error);
// Puts "FILE:LINE: column 'NAME': " in front of the message.
void csv_place(const Csv *csv, int column, Error *error);

// Writes one field, in quotes if it needs them.
void csv_write_field(FILE *file, const char *text);

// Tables as spreadsheets save them, and their numbers against strtod.
#include "common/csv.h"
#include "common/decimal.h"
#include "common/file.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

// The sum of a × b over the rows.
static bool total_of(const char *text, double *total, Error *error) {
    assert_true(file_replace("t.csv", (Bytes){(void *)text, strlen(text)}, 0600, error));
    Csv *csv = csv_open("t.csv", error);
    int columns[2];
    CsvStep step = CSV_ERROR;
    bool ok = csv && csv_require(csv, "a", &columns[0], error) && csv_require(csv, "b_1", &columns[1], error);
    *total = 0;
    while (ok && (step = csv_next(csv, error)) == CSV_ROW) {
        double a = 0;
        double b = 0;
        ok = csv_number(csv, columns[0], &a, error) && csv_number(csv, columns[1], &b, error);
        *total += a * b;
    }
    csv_close(&csv);
    return ok && step == CSV_END;
}

TEST(tables_read_the_same_however_they_were_saved) {
    const char *same[] = {"a,b_1\n1.125,2\n0.5,1\n",
                          "\xef\xbb\xbf\"A\",\"B 1\"\r\n\"1.125\",\"2\"\r\n\"0.5\",\"1\"",
                          "\n,,\n B-1 , a ,\r 2 , 1.125 ,\r\r,,\rTRUE,5E-01,\r",
                          "sep=;\na;b_1\n1,125;2\n;\n0,5;1\n",
                          "a\tnote\tb_1\n1.125\t\"x\ty\n\"\"z\"\"\"\t2\n.5\t5\" disk\t+1.\n",
                          ",a,b_1\n0,\"1,125\",2\n1,\"0,50\",1\n",
                          "# a,b_1\n1.125000000000000000e+00,2\n5.000000000000000000e-01,1\n"};
    for (int i = 0; i < COUNT(same); i++) {
        Error error;
        double total = 0;
        assert_true(total_of(same[i], &total, &error));
        assert_near(total, 2.75, 0);
    }
}

TEST(what_is_wrong_or_ambiguous_in_a_table_is_named) {
    const char *cases[][2] = {{"\r\n", "t.csv is empty"},
                              {"Results\na,b_1\n", "no column 'a'; its first row, the header, has 'Results'"},
                              {"a,b_1,A\n", "two columns named 'A'"},
                              {"a,b_1\r\n\r\n1\r\n", "t.csv:3: 1 fields, but the header has 2"},
                              {"a,b_1\n0,5,1\n", "decimal commas need semicolons"},
                              {"a;b_1\n1;1\n1,125;2\n", "t.csv:3: column 'a': the comma in '1,125' may be"},
                              {"a;b_1\n1.125;0,5\n", "one decimal mark"},
                              {"a,b_1\n1,\n", "column 'b_1': it is empty"},
                              {"a,b_1\n1,NaN\n", "'NaN' is not a finite number"},
                              {"a,b_1\n1,1e999\n", "'1e999' is not a finite number"},
                              {"a,b_1\n1,\"2\n3,4\n", "t.csv:2: a quote is never closed"},
                              {"a,b_1\n1,\"2\"3\n", "text after a closing quote"}};
    for (int i = 0; i < COUNT(cases); i++) {
        Error error;
        assert_false(total_of(cases[i][0], &(double){0}, &error));
        assert_says(&error, cases[i][1]);
    }
}

static void draw_field(uint64_t *seed, char text[40]) {
    const int length = pick(seed, 1, 39);
    for (int i = 0; i < length; i++) text[i] = "ab,;\"\r\n"[pick(seed, 0, 6)];
    text[length] = '\0';
}

TEST(written_fields_read_back_across_many_buffers) {
    enum { FIELDS = 400000 };
    FILE *file = fopen("t.csv", "w");
    assert_non_null(file);
    fputs("a,b\n", file);
    char text[40];
    uint64_t seed = 1;
    for (int i = 0; i < FIELDS; i++) {
        draw_field(&seed, text);
        csv_write_field(file, text);
        fputs(i % 2 ? "\r\n" : ",", file);
    }
    for (int i = 0; i <= CSV_MAX_ROW_BYTES; i++) fputc('x', file);
    fclose(file);

    Error error;
    Csv *csv = csv_open("t.csv", &error);
    seed = 1;
    for (int i = 0; i < FIELDS; i++) {
        if (i % 2 == 0) assert_int_equal(csv_next(csv, &error), CSV_ROW);
        draw_field(&seed, text);
        assert_string_equal(csv_text(csv, i % 2), text);
    }
    assert_int_equal(csv_next(csv, &error), CSV_ERROR);
    assert_says(&error, "longer than the limit");
    csv_close(&csv);
}

TEST(decimals_have_the_bits_that_strtod_gives) {
    uint64_t seed = 2;
    Decimal number;
    for (uint64_t i = 0; i < 200000; i++) {
        char text[128];
        const double value = (random_uniform(random_key(7, i)) - 0.5) * pow(10, pick(&seed, -30, 30));
        // Halfway between two doubles is where rounding twice goes wrong.
        const long double near = i % 2 ? value : ((long double)value + nextafter(value, 0)) / 2;
        snprintf(text, sizeof text, i % 3 ? "%.*Lg" : "%.*Lf", pick(&seed, 1, 22), near);
        assert_true(decimal_read(text, &number));
        const double expected = strtod(text, nullptr);
        assert_memory_equal(&number.value, &expected, sizeof expected);
    }
    const char *wrong[] = {"", "-", ".", "1e", "e5", "1.2.3", "1,234.5", "0x10", "1 2", "inf", "5%"};
    for (int i = 0; i < COUNT(wrong); i++) assert_false(decimal_read(wrong[i], &number));
}

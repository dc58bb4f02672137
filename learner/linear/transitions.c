#include "learner/linear/transitions.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/numbers.h"
#include "common/text.h"
#include "learner/linear/algebra.h"

#include <stdlib.h>
#include <string.h>

// The k of a column named phi_k or next_phi_k, or -1.
static int feature_index(const char *name) {
    size_t start = strlen(name);
    while (start > 0 && name[start - 1] >= '0' && name[start - 1] <= '9') start--;
    char stem[16];
    snprintf(stem, sizeof stem, "%.*s", (int)start, name);
    if (!name[start] || !(text_same_name(stem, "phi_") || text_same_name(stem, "next_phi_"))) return -1;
    return (int)min_of(strtol(name + start, nullptr, 10), CSV_MAX_COLUMNS);
}

static bool find_columns(TransitionFile *file, Error *error) {
    const Csv *csv = file->csv;
    file->size = 1;
    for (int i = 0; i < csv_columns(csv); i++)
        file->size = (int)max_of(file->size, feature_index(csv_name(csv, i)) + 1);
    file->columns = memory_new(2 * (size_t)file->size, sizeof(int));
    file->now = vector_new(2 * (size_t)file->size);
    file->next = file->now + file->size;
    file->rho_column = csv_find(csv, "rho");
    file->terminal_column = csv_find(csv, "terminal");
    bool ok = csv_require(csv, "reward", &file->reward_column, error);
    for (int i = 0; ok && i < 2 * file->size; i++) {
        char name[32];
        snprintf(name, sizeof name, "%sphi_%d", i < file->size ? "" : "next_", i % file->size);
        ok = csv_require(csv, name, &file->columns[i], error);
    }
    return ok;
}

bool transition_file_open(TransitionFile *file, const char *path, Error *error) {
    *file = (TransitionFile){.csv = csv_open(path, error), .rho = 1};
    if (file->csv && find_columns(file, error)) return true;
    transition_file_close(file);
    return false;
}

void transition_file_close(TransitionFile *file) {
    csv_close(&file->csv);
    free(file->columns);
    free(file->now);
    *file = (TransitionFile){0};
}

static bool bad_field(const TransitionFile *file, int column, const char *rule, Error *error) {
    error_set(error, STATUS_BAD_INPUT, "%s, not '%.40s'", rule, csv_text(file->csv, column));
    csv_place(file->csv, column, error);
    return false;
}

static bool read_rho(TransitionFile *file, Error *error) {
    const int column = file->rho_column;
    if (column < 0 || (csv_number(file->csv, column, &file->rho, error) && file->rho >= 0)) return true;
    const char *text = csv_text(file->csv, column);
    if (strcasestr(text, "inf") || strcasestr(text, "#div/0"))
        return bad_field(file, column,
                         "the behaviour policy must give a chance to every action of the target "
                         "policy, so the ratio must be finite",
                         error);
    return file->rho < 0 && bad_field(file, column, "a ratio of probabilities must be 0 or more", error);
}

static bool read_row(TransitionFile *file, Error *error) {
    double terminal = 0;
    if (!csv_number(file->csv, file->reward_column, &file->reward, error) || !read_rho(file, error) ||
        (file->terminal_column >= 0 && !csv_number(file->csv, file->terminal_column, &terminal, error)))
        return false;
    if (terminal != 0 && terminal != 1)
        return bad_field(file, file->terminal_column, "it must be 0 or 1", error);
    // Nothing follows a terminal state, so its next features may be empty.
    const int count = terminal == 1 ? file->size : 2 * file->size;
    for (int i = 0; i < count; i++)
        if (!csv_number(file->csv, file->columns[i], &file->now[i], error)) return false;
    if (terminal == 1) memset(file->next, 0, sizeof(double) * (size_t)file->size);
    return true;
}

CsvStep transition_file_next(TransitionFile *file, Error *error) {
    const CsvStep step = csv_next(file->csv, error);
    return step != CSV_ROW || read_row(file, error) ? step : CSV_ERROR;
}

void transition_file_note_others(const TransitionFile *file) {
    char names[300] = "";
    for (int i = 0; i < csv_columns(file->csv); i++) {
        const char *name = csv_name(file->csv, i);
        bool used = i == file->reward_column || i == file->rho_column || i == file->terminal_column;
        for (int j = 0; !used && j < 2 * file->size; j++) used = file->columns[j] == i;
        if (*name && !used)
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s'%s'", *names ? ", " : "", name);
    }
    if (*names)
        log_line("note: only reward, phi_N, next_phi_N, rho and terminal are read, and not %s", names);
}

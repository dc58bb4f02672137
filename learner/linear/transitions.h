// A user's logged transitions: a CSV file with the columns reward, phi_0..., next_phi_0..., and perhaps rho
// and terminal.
#pragma once

#include "common/csv.h"

typedef struct {
    Csv *csv;
    int size;
    int reward_column, rho_column, terminal_column; // -1 if absent
    int *columns;                                   // of phi, then of next_phi
    // The row. After a terminal one, `next` is 0.
    double *now, *next;
    double reward, rho;
} TransitionFile;

bool transition_file_open(TransitionFile *file, const char *path, Error *error);
void transition_file_close(TransitionFile *file);
CsvStep transition_file_next(TransitionFile *file, Error *error);

// Names the columns that are not read, since one may be a misspelt `terminal` or `rho`.
void transition_file_note_others(const TransitionFile *file);

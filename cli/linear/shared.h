// What the commands of `fac linear` share.
#pragma once

#include "cli/command.h"
#include "common/memory.h"
#include "learner/linear/evaluate.h"

// clang-format off
#define MDP_OPTIONS \
    {"seed", "S", "of the samples, and of a random MDP (default: 0)", false}, \
    {"states", "N", "of a random MDP", false}, \
    {"actions", "N", "of a random MDP", false}, \
    {"features", "N", "of a random MDP", false}, \
    {"save", "FILE.json", "write the MDP, in the format that is read", false}, \
    {"out", "FILE.csv", "write the curves, for `fac plot`", false}, \
    {"points", "N", "of each curve (default: 200)", false}, \
    {"label", "TEXT", "of the curves (default: the method)", false}

#define TUNING_OPTIONS \
    {"alpha", "SCHEDULE", "the step size: 0.005, '5/(k+5)' or '1/(k+100)^0.6' (default: suits the features)", false}, \
    {"sigma", "SCHEDULE", "of gtd4 and gtd5 (default: '100/(k+100)')", false}, \
    {"dual-ratio", "X", "the dual variable's step over the weights' (default: 1)", false}, \
    {"lambda", "X", "the regulariser of the weights", false}, \
    {"beta", "SCHEDULE", "the step size of the target weights", false}, \
    {"radius", "X", "of the ball that holds the target weights (default: 1e6)", false}

#define RATIO_OPTION {"ratio", "target|whole", "how much of the TD error rho weights; whole has less noise", false}
// clang-format on

// The GTD paper's α and σ, and no method.
Tuning tuning_of_paper(void);
// The same, with an α that follows the size of the features.
Tuning tuning_for_any_features(void);

// These leave alone what was not given.
bool arguments_schedule(const Arguments *arguments, const char *name, Schedule *schedule, Error *error);
bool arguments_method(const Arguments *arguments, const Method **method, Error *error);
bool arguments_tuning(const Arguments *arguments, Tuning *tuning, Error *error);
// Reads --seed, --steps, --points and --label.
bool arguments_trial(const Arguments *arguments, Trial *trial, Error *error);

// The MDP that the operand names. A random one has these sizes unless told; 0 features is the usual number.
Mdp *arguments_mdp(const Arguments *arguments, int64_t seed, int64_t states, int64_t actions,
                   int64_t features, Error *error);
bool save_mdp(const Arguments *arguments, const Mdp *mdp, Error *error);

// The file of --out, which is gathered in memory and appears whole; or not at all, if nothing was written.
typedef struct {
    const char *path;
    FILE *file; // nullptr without --out
    Bytes text;
} TableFile;

bool table_file_open(TableFile *table, const Arguments *arguments, Error *error);
bool table_file_close(TableFile *table, Error *error);

// Prints a number of a report in a column, and "-" for null.
void print_cell(const json_t *object, const char *key);

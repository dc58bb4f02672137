// The pieces that every section of a task file is made of. A node that is nullptr was left out of the file,
// and leaves its default alone. Errors name the line.
#pragma once

#include "common/document.h"

// The largest number that a task file may hold where no other limit applies.
#define LARGEST 1e9

#define KEYS(...) ((const char *const[]){__VA_ARGS__, nullptr})

// A mapping with no keys but these; with any keys, if `keys` is nullptr. One that is empty may be written as
// nothing.
bool read_mapping(const Node *node, const char *const *keys, Error *error);

// A mapping whose keys are the user's own names.
bool read_names(const Node *node, Error *error);

bool read_required(const Node *map, const char *key, const char *example, const Node **found, Error *error);
bool read_text(const Node *node, const char **text, Error *error);
bool read_choice(const Node *node, const char *const *choices, int *index, Error *error);
bool read_number(const Node *node, double low, double high, double *out, Error *error);

typedef struct {
    double low, high;
} Range;

// [low, high], or one number for both.
bool read_range(const Node *node, double low, double high, Range *out, Error *error);

// For an entry that is either a mapping of `keys`, or just the value of the first of them. `*main` is that.
bool read_entry(const Node *node, const char *const *keys, const Node **main, Error *error);

// These count a node that is left out as empty, and plain text as a list of one.
int list_length(const Node *node);
const Node *list_item(const Node *node, int index);

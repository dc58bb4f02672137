// Reading what people type.
#pragma once

#include "common/error.h"

#include <stddef.h>
#include <stdint.h>

// Finds the name that a misspelt one was meant to be: offer every valid name, then read `best`.
typedef struct {
    const char *typed;
    const char *best;
    int distance;
} Nearest;

void nearest_offer(Nearest *nearest, const char *name);

// What follows a noun that is counted: "s", or nothing.
static inline const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

// Whether two names are equal but for case, and '-' or ' ' against '_'.
bool text_same_name(const char *a, const char *b);

// Copies out the `index`th of "a|b|c". False if there are fewer.
bool text_nth_choice(const char *choices, int index, char *out, size_t size);
// The index of the choice with the same name as `text`, or -1.
int text_find_choice(const char *choices, const char *text);

// A number within [low, high], as 500000, 500_000, 5e5, 500k or 0.5M. `name` is for the message.
bool text_to_real(const char *name, const char *text, double low, double high, double *out, Error *error);
bool text_to_integer(const char *name, const char *text, double low, double high, int64_t *out, Error *error);

// The shortest text that reads back as `value`, in a form that YAML 1.1 also takes for a number.
void text_from_real(double value, char *out, size_t size);

// A copy that can be drawn, printed and put in JSON: what is not printable UTF-8 becomes '?'.
char *text_printable_copy(const char *text);

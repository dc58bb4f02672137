#include "common/text.h"

#include "common/memory.h"
#include "common/numbers.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int folded(char c) {
    return c == '-' || c == ' ' ? '_' : tolower((unsigned char)c);
}

bool text_same_name(const char *a, const char *b) {
    for (; *a && folded(*a) == folded(*b); a++) b++;
    return folded(*a) == folded(*b);
}

bool text_nth_choice(const char *choices, int index, char *out, size_t size) {
    for (; index > 0; index--) {
        choices = strchr(choices, '|');
        if (!choices) return false;
        choices++;
    }
    snprintf(out, size, "%.*s", (int)strcspn(choices, "|"), choices);
    return true;
}

int text_find_choice(const char *choices, const char *text) {
    char choice[64];
    for (int i = 0; text_nth_choice(choices, i, choice, sizeof choice); i++)
        if (text_same_name(text, choice)) return i;
    return -1;
}

// Levenshtein's distance, over the start of `a` if it is very long.
static int edit_distance(const char *a, const char *b) {
    enum { LONGEST = 63 };
    const int length = (int)strnlen(a, LONGEST);
    int row[LONGEST + 1];
    for (int i = 0; i <= LONGEST; i++) row[i] = i;
    for (; *b; b++) {
        int diagonal = row[0]++;
        for (int i = 1; i <= length; i++) {
            const int replaced = diagonal + (folded(a[i - 1]) != folded(*b));
            diagonal = row[i];
            row[i] = (int)min_of(replaced, min_of(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

static bool abbreviates(const char *typed, const char *name) {
    for (bool starts_word = true; *name; starts_word = folded(*name++) == '_') {
        if (!starts_word) continue;
        if (folded(*typed) != folded(*name)) return false;
        typed++;
    }
    return !*typed;
}

void nearest_offer(Nearest *nearest, const char *name) {
    // "cheetah" means cheetah-run, "batch_size" batch, and "lr" learning_rate, however many letters differ.
    const char *typed = nearest->typed;
    const bool related = strcasestr(name, typed) || strcasestr(typed, name) || abbreviates(typed, name);
    const int edits = edit_distance(typed, name);
    const int distance = related && edits > 1 ? 100 + edits : 100 * edits;
    if (!nearest->best || distance < nearest->distance) *nearest = (Nearest){typed, name, distance};
}

static bool parse_number(const char *text, double *out) {
    char digits[64];
    size_t length = 0;
    for (; *text && length + 1 < sizeof digits; text++)
        if (*text != '_') digits[length++] = *text;
    digits[length] = '\0';
    if (*text || length == 0) return false;

    // A suffix becomes an exponent, so that 1.1k is exactly 1100.
    char spelt[sizeof digits + 2];
    const int suffix = tolower((unsigned char)digits[length - 1]);
    const char *exponent = "";
    if (suffix == 'k') exponent = "e3";
    if (suffix == 'm') exponent = "e6";
    snprintf(spelt, sizeof spelt, "%.*s%s", (int)length - (*exponent != '\0'), digits, exponent);
    char *end = nullptr;
    *out = strtod(spelt, &end);
    return end != spelt && !*end && isfinite(*out);
}

bool text_to_real(const char *name, const char *text, double low, double high, double *out, Error *error) {
    double value = 0;
    if (!parse_number(text, &value))
        return refuse(error, "%s must be a number (such as 0.5, 3e-4 or 500k), not '%s'", name, text);
    if (value < low || value > high)
        return refuse(error, "%s must be from %.15g to %.15g, not %s", name, low, high, text);
    *out = value;
    return true;
}

bool text_to_integer(const char *name, const char *text, double low, double high, int64_t *out,
                     Error *error) {
    double value = 0;
    if (!text_to_real(name, text, low, high, &value, error)) return false;
    if (value != floor(value)) return refuse(error, "%s must be a whole number, not %s", name, text);
    *out = (int64_t)value;
    return true;
}

void text_from_real(double value, char *out, size_t size) {
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtod(digits, nullptr) == value) break;
    }
    const int mantissa = (int)strcspn(digits, "e");
    const bool needs_point = digits[mantissa] && !strchr(digits, '.');
    snprintf(out, size, "%.*s%s%s", mantissa, digits, needs_point ? ".0" : "", digits + mantissa);
}

// The bytes in the printable character that `text` starts with, or 0.
static int printable_length(const unsigned char *text) {
    static const unsigned smallest[] = {0, 0x20, 0xa0, 0x800, 0x10000};
    const int length = *text < 0x80 ? 1 : __builtin_clz(~((unsigned)*text << 24));
    if (length > 4 || (length == 1 && *text >= 0x7f)) return 0;
    unsigned code = length == 1 ? *text : *text & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    const bool is_character = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) &&
                              (code < 0xfdd0 || code > 0xfdef) && (code & 0xfffe) != 0xfffe;
    return is_character && code >= smallest[length] ? length : 0;
}

char *text_printable_copy(const char *text) {
    char *copy = memory_copy_text(text);
    for (char *c = copy; *c;) {
        const int length = printable_length((unsigned char *)c);
        if (length == 0) *c++ = '?';
        c += length;
    }
    return copy;
}

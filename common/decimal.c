#include "common/decimal.h"

#include <float.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_EXACT_DIGITS = 19, MAX_EXACT_POWER = 27, MAX_LENGTH = 400 };

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

// Appends digits to `*number`, which wraps around if there are too many.
static const char *read_digits(const char *at, uint64_t *number) {
    uint64_t sum = *number;
    for (; is_digit(*at); at++) sum = sum * 10 + (uint64_t)(*at - '0');
    *number = sum;
    return at;
}

// digits × 10^power. Both are exact in x87's 64-bit mantissa, so the result is rounded once there. Rounding
// it again to a double is right unless it fell exactly between two doubles.
static bool scale(uint64_t digits, int64_t power, double *out) {
    static const long double tens[MAX_EXACT_POWER + 1] = {
        1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
        1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    if (LDBL_MANT_DIG != 64 || llabs(power) > MAX_EXACT_POWER) return false;
    const long double wide = power < 0 ? digits / tens[-power] : digits * tens[power];
    uint64_t mantissa = 0;
    memcpy(&mantissa, &wide, sizeof mantissa);
    *out = (double)wide;
    return (mantissa & 0x7ff) != 0x400;
}

static bool read_slowly(const char *text, size_t length, double *out) {
    char copy[MAX_LENGTH + 1];
    if (length > MAX_LENGTH) return false;
    memcpy(copy, text, length + 1);
    char *comma = strchr(copy, ',');
    if (comma) *comma = '.';
    *out = strtod(copy, nullptr);
    return true;
}

bool decimal_read(const char *text, Decimal *out) {
    const bool negative = *text == '-';
    const char *first = text + (negative || *text == '+');
    uint64_t digits = 0;
    const char *at = read_digits(first, &digits);
    const int64_t whole = at - first;
    int64_t places = 0;
    *out = (Decimal){0};
    if (*at == '.' || *at == ',') {
        out->mark = *at;
        at = read_digits(at + 1, &digits);
        places = at - first - whole - 1;
        out->may_be_group = places == 3 && whole >= 1 && whole <= 3 && *first != '0' && !*at;
    }
    if (whole + places == 0) return false;

    int64_t significant = whole + places;
    if (significant > MAX_EXACT_DIGITS)
        for (const char *c = first; *c == '0' || *c == '.' || *c == ','; c++) significant -= *c == '0';
    int64_t power = -places;
    bool exact = significant <= MAX_EXACT_DIGITS;
    if (*at == 'e' || *at == 'E') {
        const char *start = at + 1 + (at[1] == '-' || at[1] == '+');
        uint64_t exponent = 0;
        at = read_digits(start, &exponent);
        if (at == start) return false;
        exact &= at - start <= 4;
        if (exact) power += start[-1] == '-' ? -(int64_t)exponent : (int64_t)exponent;
    }
    if (*at) return false;

    if (!exact || !scale(digits, power, &out->value))
        return read_slowly(text, (size_t)(at - text), &out->value);
    out->value *= 1 - 2 * negative; // no branch, since signs come at random
    return true;
}

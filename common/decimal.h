// Decimal numbers in tables, where strtod would take most of the time and knows no decimal comma.
#pragma once

typedef struct {
    double value;      // correctly rounded; infinite if too large
    char mark;         // '.' or ',', or 0 if it has none
    bool may_be_group; // the mark could also separate thousands, as in 1,234
} Decimal;

// Whether all of `text` is a number such as -12, 0.5, 0,5 or 1.5E-07.
bool decimal_read(const char *text, Decimal *out);

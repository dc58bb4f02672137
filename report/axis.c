#include "report/axis.h"

#include "common/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MINUS "\u2212"

static void append(char *text, const char *more) {
    snprintf(text + strlen(text), NUMBER_SIZE - strlen(text), "%s", more);
}

static void append_power(char *text, int exponent) {
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    char digits[16];
    snprintf(digits, sizeof digits, "%d", exponent);
    append(text, "10");
    for (const char *c = digits; *c; c++) append(text, *c == '-' ? "⁻" : raised[*c - '0']);
}

// `size` is that of the axis's largest value, so that its ticks are all written in one way.
static void write_number(char *text, double value, double size) {
    static const char *const suffixes[] = {"", "k", "M", "B"};
    const double magnitude = fabs(value);
    const char *sign = value < 0 ? MINUS : "";
    if (value == 0 || (size >= 1e-3 && size < 1e12)) {
        const int thousands = size < 1e4 || magnitude < 1e3 ? 0 : (int)(log10(magnitude) / 3 + 1e-12);
        snprintf(text, NUMBER_SIZE, "%s%.12g%s", sign, magnitude / pow(1000, thousands),
                 suffixes[min_of(thousands, 3)]);
        return;
    }
    const int exponent = (int)floor(log10(magnitude) + 1e-13);
    snprintf(text, NUMBER_SIZE, "%s%.10g×", sign, magnitude / pow(10, exponent));
    append_power(text, exponent);
}

static Tick *add_tick(Axis *axis, double value) {
    const double share = axis_share(axis, value);
    if (share < -1e-6 || share > 1 + 1e-6 || axis->tick_count == MAX_TICKS) return nullptr;
    axis->ticks[axis->tick_count] = (Tick){.value = value};
    return &axis->ticks[axis->tick_count++];
}

// The smallest of 1, 2, 2.5 and 5 times a power of ten that gives few enough ticks.
static double round_step(double low, double high, int most) {
    static const double factors[] = {1, 2, 2.5, 5};
    const double power = floor(log10((high - low) / most)) - 1;
    for (int i = 0;; i++) {
        const int decade = i / 4;
        const double step = factors[i % 4] * pow(10, power + decade);
        if (floor(high / step + 1e-6) - ceil(low / step - 1e-6) < most) return step;
    }
}

static void linear_ticks(Axis *axis, int most) {
    const double step = round_step(axis->low, axis->high, most);
    for (int i = 0; i <= most + 1; i++) {
        Tick *tick = add_tick(axis, (floor(axis->low / step) + i) * step);
        if (tick) write_number(tick->text, tick->value, fmax(fabs(axis->low), fabs(axis->high)));
    }
}

static void log_ticks(Axis *axis, int most) {
    const double decades = log10(axis->high) - log10(axis->low);
    const int stride = decades < most ? 1 : (int)ceil(round_step(0, decades, most));
    const bool narrow = decades < 2;
    for (int power = (int)floor(log10(axis->low)); power <= (int)ceil(log10(axis->high)); power++)
        for (int digit = 1; power % stride == 0 && digit <= (decades <= 7 && stride == 1 ? 9 : 1); digit++) {
            Tick *tick = add_tick(axis, digit * pow(10, power));
            if (tick && narrow && (digit == 1 || digit == 2 || digit == 5))
                write_number(tick->text, tick->value, tick->value);
            if (tick && !narrow && digit == 1) append_power(tick->text, power);
        }
}

void axis_fit(Axis *axis, double low, double high, bool log, const double margins[2], int most_labels) {
    if (low > high) low = high = log;
    if (log) {
        low = log10(low);
        high = log10(high);
    }
    // A range too narrow for distinct ticks is shown as one value.
    const double size = fmax(fmax(fabs(low), fabs(high)), log);
    if (high - low <= fmax(1e-9 * size, 1e-300)) {
        const double half = log || size < 1e-290 ? 1 : size / 10;
        low -= half;
        high += half;
    }
    const double length = high - low;
    low -= margins[0] * length;
    high += margins[1] * length;
    *axis = (Axis){.low = low, .high = high, .log = log};
    if (log) {
        axis->low = pow(10, clamp(low, -307, 306));
        axis->high = pow(10, clamp(high, -306, 307));
    }
    if (log && high - low > 0.8)
        log_ticks(axis, most_labels);
    else
        linear_ticks(axis, most_labels);
}

double axis_share(const Axis *axis, double value) {
    enum { FAR = 100 };
    if (axis->log && value <= 0) return -FAR;
    const double share = axis->log ? (log(value) - log(axis->low)) / (log(axis->high) - log(axis->low))
                                   : (value - axis->low) / (axis->high - axis->low);
    return clamp(share, -FAR, FAR);
}

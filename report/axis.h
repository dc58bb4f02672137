// An axis: its range, its round ticks and their text.
#pragma once

enum { MAX_TICKS = 128, NUMBER_SIZE = 32 };

typedef struct {
    double value;
    char text[NUMBER_SIZE]; // empty for a minor tick
} Tick;

typedef struct {
    double low, high;
    bool log;
    Tick ticks[MAX_TICKS];
    int tick_count;
} Axis;

// An axis over [low, high], which may be one value or, with low > high, none. Each end moves out by its
// margin, a share of the length. At most `most_labels` ticks have text.
void axis_fit(Axis *axis, double low, double high, bool log, const double margins[2], int most_labels);

// Where a value lies: 0 at `low` and 1 at `high`. It stays within a range that is safe to draw.
double axis_share(const Axis *axis, double value);

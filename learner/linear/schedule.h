// A step size or a weight that falls with the step k, from 0: scale / (k + offset)^power.
#pragma once

#include "common/error.h"

#include <math.h>
#include <stdint.h>

typedef struct {
    double scale, offset, power;
} Schedule;

// Reads "0.005", "5/(k+5)" or "1/(k+100)^0.6". `name` is for the message.
bool schedule_parse(const char *name, const char *text, Schedule *out, Error *error);

static inline double schedule_at(const Schedule *schedule, int64_t k) {
    if (schedule->power == 0) return schedule->scale;
    const double base = (double)k + schedule->offset;
    if (schedule->power == 1) return schedule->scale / base;
    return schedule->scale / (schedule->power == 0.5 ? sqrt(base) : pow(base, schedule->power));
}

static inline double schedule_limit(const Schedule *schedule) {
    return schedule->power == 0 ? schedule->scale : 0;
}

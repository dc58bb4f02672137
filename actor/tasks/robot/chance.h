// An episode's random draws. Each has a key of its own, so a change to one part of a task file leaves the
// draws of the others as they were.
#pragma once

#include "actor/tasks/environment.h"
#include "actor/tasks/robot/reading.h"
#include "common/numbers.h"
#include "common/random.h"

// Never renumber: results depend on the values.
typedef enum { CHANCE_START, CHANCE_MODEL, CHANCE_DELAY, CHANCE_PUSH, CHANCE_COMMAND, CHANCE_NOISE } Chance;

typedef struct {
    Reset reset;
    int64_t frame; // 0 at the reset
    double period; // seconds in a frame
} Moment;

// The key of this frame's draws, for the `index`th thing of its kind.
static inline uint64_t chance_key(const Moment *now, Chance purpose, int index) {
    const uint64_t kind = random_key(random_key(0, now->reset.seed), purpose);
    return random_key(random_key(kind, (uint64_t)index), (uint64_t)now->frame);
}

static inline double chance_within(Range range, uint64_t key, int index) {
    return range.low + (range.high - range.low) * random_uniform(random_key(key, (uint64_t)index));
}

// A range that opens from its point nearest to `plain`, over the run's first `frames`. Evaluations get it
// all.
static inline Range chance_widen(Range range, double plain, double frames, const Moment *now) {
    if (now->reset.evaluation || (double)now->reset.frames >= frames) return range;
    const double from = clamp(plain, range.low, range.high);
    const double part = (double)now->reset.frames / frames;
    return (Range){from + part * (range.low - from), from + part * (range.high - from)};
}

// The frame at which something is next due, that happens `every` so many seconds.
static inline int64_t chance_next(Range every, uint64_t key, int index, const Moment *now) {
    return now->frame + max_of(1, llround(chance_within(every, key, index) / now->period));
}

#include "learner/pace.h"

#include "common/numbers.h"

#define HALF_LIFE_SECONDS 10.0
#define NOTICEABLE_SECONDS 0.05

void pace_add(Pace *pace, double seconds, double now) {
    for (int i = PACE_SAMPLES - 1; i > 0; i--) pace->samples[i] = pace->samples[i - 1];
    pace->samples[0] = seconds;
    pace->count = (int)min_of(pace->count + 1, PACE_SAMPLES);
    pace->measured_at = now;
}

double pace_get(const Pace *pace, double now) {
    if (pace->count < 2) return 0;
    double best = INFINITY;
    for (int i = 0; i < pace->count; i++) best = fmin(best, pace->samples[i]);
    return best * exp2(-floor((now - pace->measured_at) / (HALF_LIFE_SECONDS + 100 * best)));
}

double pace_weight(double pace, double fastest, double share) {
    return pace >= 2 * fastest && pace * share >= NOTICEABLE_SECONDS ? round(pace / fastest) : 1;
}

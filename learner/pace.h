// How fast an actor plays, steady enough that streams do not move on noise.
#pragma once

enum { PACE_SAMPLES = 4 };

// It starts zeroed.
typedef struct {
    double samples[PACE_SAMPLES]; // seconds for one segment
    int count;
    double measured_at;
} Pace;

void pace_add(Pace *pace, double seconds, double now);

// The best of the last samples, which forgives a hiccup or a replay; 0 until there are two. It fades while
// there are no new ones, so that an actor that has lost all its streams gets another try.
double pace_get(const Pace *pace, double now);

// How many streams of the fastest actor one of this actor's counts for. It is 1 unless the actor is at least
// twice as slow, and that would hold up a round noticeably if it had `share` streams.
double pace_weight(double pace, double fastest, double share);

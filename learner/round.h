// One segment of every stream, and the messages that they came in.
#pragma once

#include "common/description.h"
#include "proto/codec.h"

typedef struct {
    int streams;
    const Fac__Segment **segments; // by stream
    Fac__Message **messages;       // owned; each holds at least one of the segments
    int message_count;
} Round;

Round *round_new(int streams);
void round_destroy(Round **round);

// Whether a segment has so many steps, in pieces of the task's shape, with values that replay can take.
bool segment_check(const Fac__Segment *segment, const Description *task, int64_t steps, Error *error);

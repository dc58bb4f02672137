// One segment of every stream, and the messages that they came in.
#pragma once

#include "proto/codec.h"

typedef struct {
    int streams;
    const Fac__Segment **segments; // by stream
    Fac__Message **messages;       // owned; each holds at least one of the segments
    int message_count;
} Round;

Round *round_new(int streams);
void round_destroy(Round **round);

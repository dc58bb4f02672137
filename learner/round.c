#include "learner/round.h"

#include <stdlib.h>

Round *round_new(int streams) {
    Round *round = memory_new(1, sizeof *round);
    round->streams = streams;
    round->segments = (const Fac__Segment **)memory_new((size_t)streams, sizeof(Fac__Segment *));
    round->messages = (Fac__Message **)memory_new((size_t)streams, sizeof(Fac__Message *));
    return round;
}

void round_destroy(Round **round) {
    Round *self = *round;
    if (!self) return;
    for (int i = 0; i < self->message_count; i++) message_destroy(&self->messages[i]);
    free((void *)self->segments);
    free((void *)self->messages);
    free(self);
    *round = NULL;
}

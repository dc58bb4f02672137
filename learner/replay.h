// Replay, in the device's memory: a ring of rows for each stream, laid out as ReplayView says. It holds each
// observation once, and raw. The `sample` operation reads it.
#pragma once

#include "common/description.h"
#include "learner/compute/compute.h"
#include "proto/codec.h"

typedef struct Replay Replay;

// `steps` is shared evenly among the streams. An episode's last observation takes the room of one step.
Replay *replay_new(Compute *compute, const Description *task, int streams, int64_t steps, Error *error);
void replay_destroy(Replay **replay);

// The piece continues its stream.
void replay_add(Replay *replay, int stream, const Fac__Piece *piece);
// Call it after adding, and before the next sample.
void replay_commit(Replay *replay);

// With no normaliser yet. It can be sampled once every stream has a step.
ReplayView replay_view(const Replay *replay);

// An actor's side of one stream of episodes: it plays the stream's segments.
#pragma once

#include "actor/player.h"
#include "common/policy.h"
#include "proto/codec.h"

// A stream gives up after so many episodes in a row that fail, each before SOUND_STEPS.
enum { MAX_FAULTS_IN_A_ROW = 20, SOUND_STEPS = 1000 };

typedef struct Stream Stream;

// It takes the player over.
Stream *stream_new(Player *player, int64_t seed);
void stream_destroy(Stream **stream);

// Plays the segment that `play` asks for, from `position`. `policy` is nullptr during warm-up. The segment
// belongs to the stream, until its next one.
Fac__Segment *stream_play(Stream *stream, const Fac__Play *play, const Fac__Position *position,
                          const Policy *policy, Error *error);

// Fills in where the stream is in that segment.
void stream_locate(const Stream *stream, Fac__Failed *failed);

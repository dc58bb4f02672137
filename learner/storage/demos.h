// Demonstrations: whole episodes that were not played in this run, in the policy's units. The run's folder
// keeps its own copy, so that a resume needs nothing from elsewhere.
#pragma once

#include "common/description.h"
#include "proto/codec.h"

#define DEMOS_FILE_NAME "demos.safetensors"

typedef struct Demos Demos;

Demos *demos_new(const Description *task);
void demos_destroy(Demos **demos);

// The episode has a step at least. It refuses more than the machine's memory could train on.
bool demos_add(Demos *demos, const Fac__Piece *episode, Error *error);
// A piece for each episode. It lasts until the next call of either function.
const Fac__Segment *demos_episodes(Demos *demos);
// Of all the episodes: a step each, and their last observations.
int64_t demos_rows(const Demos *demos);

// `id` is the run's.
bool demos_save(Demos *demos, const char *run, int64_t id, Error *error);
Demos *demos_load(const char *run, int64_t id, const Description *task, Error *error);

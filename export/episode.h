// An episode that grows as its pieces come.
#pragma once

#include "common/description.h"
#include "proto/codec.h"

// It starts zeroed.
typedef struct {
    Fac__Piece whole;
    size_t observation_capacity, action_capacity, reward_capacity;
} Episode;

// Makes room for that many steps, and keeps those that it has.
void episode_resize(Episode *episode, const Description *task, size_t steps);
// `piece` continues it.
void episode_append(Episode *episode, const Description *task, const Fac__Piece *piece);
void episode_clear(Episode *episode);

// Takes whole episodes, each with at least one step.
typedef struct {
    bool (*add)(void *context, const Fac__Piece *episode, Error *error);
    void *context;
} EpisodeSink;

// Hands the episode on unless it is empty, and empties it.
bool episode_flush(Episode *episode, EpisodeSink sink, Error *error);

// From the task's own units into the policy's. It refuses a command that is outside the action's range.
bool action_from_command(const ActionField *field, double command, float *action, Error *error);

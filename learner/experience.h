// All that the learner keeps of its data: replay, the normaliser and the value range. Rounds enter in order,
// stream by stream, however their segments arrived.
#pragma once

#include "learner/agent/agent.h"
#include "learner/normaliser.h"
#include "learner/replay.h"
#include "learner/storage/state.h"
#include "learner/value_range.h"

typedef struct {
    Compute *compute;
    Replay *replay;
    Normaliser normaliser;
    ValueRange range;
    int bins;
    AgentData data; // what an agent reads

    float *moments, *device_moments; // the normaliser's mean, then its scale
    ValueScale *device_scale;
} Experience;

Experience *experience_new(const Config *config, const Description *task, Compute *compute, Error *error);
void experience_destroy(Experience **experience);
void experience_add(Experience *experience, const Round *round);

// All but replay, which experience_recall rebuilds from the log.
void experience_keep(Experience *experience, State *state);
// Puts a round into replay alone.
void experience_recall(Experience *experience, const Round *round);

// All that the learner keeps of its data: replay, the normaliser and the value range. Rounds enter in order,
// stream by stream, however their segments arrived.
#pragma once

#include "learner/agent/agent.h"
#include "learner/normaliser.h"
#include "learner/replay.h"
#include "learner/storage/demos.h"
#include "learner/storage/state.h"
#include "learner/value_range.h"

typedef struct {
    Compute *compute;
    Replay *replay;
    Replay *demos; // or nullptr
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

// Puts demonstrations into a replay of their own. This comes before the agent is made.
bool experience_hold_demos(Experience *experience, Demos *demos, const Description *task, Error *error);
// Lets them move the normaliser and the value range: once, at the run's start.
void experience_count_demos(Experience *experience, Demos *demos);

// All but replay, which experience_recall rebuilds from the log.
void experience_keep(Experience *experience, State *state);
// Puts a round into replay alone.
void experience_recall(Experience *experience, const Round *round);

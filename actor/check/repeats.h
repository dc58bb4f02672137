// Whether an episode follows from its seed and its actions: from both, and from nothing else.
#pragma once

#include "actor/check/probe.h"

// Hashes of an episode's first observation, and of its first frames.
typedef struct {
    uint64_t start, whole;
    bool sound; // nothing went wrong
} Trace;

// If there is a `neighbour`, it plays other episodes between the frames of this one.
Trace repeats_trace(Probe *probe, Episode episode, Probe *neighbour);

// `first` is the trace of the plan's first episode, from when the environment was new.
void repeats_check(Probe *probe, const TaskSpec *task, const CheckPlan *plan, Trace first);

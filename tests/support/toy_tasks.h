// Small environments whose right answers are known.
#pragma once

#include "actor/tasks/tasks.h"

// Both have two actions in [TOY_LOW, TOY_HIGH], and these options:
//   length      frames in an episode (20)
//   terminal    1 if an episode's end is a terminal state, and 0 if it is a time limit (0)
//   faults      the chance that a frame's observation is NaN (0)
//   flaw        one of the FLAW_ numbers below, for `fac check` to find (0)
//   repeatable  what the description says (1)
//   sleep       seconds that a training reset takes in the first round (0)
// One actor can be made to differ from the others through its environment variables:
//   TOY_DELAY   seconds that each frame of training takes
//   TOY_GATE    a file; steps hang while it exists
//   TOY_CRASH   "SIGSEGV" or "exit": what happens in place of a NaN
#define TOY_LOW (-0.8)
#define TOY_HIGH 1.1

enum {
    FLAW_FIXED_SEED = 1, // every episode is the same
    FLAW_OWN_SEED,       // the count of resets stands for the seed
    FLAW_DRIFT,          // that count is added to the reward
    FLAW_SHARED,         // a step takes the seed of whichever toy was reset last
    FLAW_REWARD,         // the third frame's reward is infinite
    FLAW_FALLS,          // one frame in five is terminal
    FLAW_ERROR,          // the third step fails, with a message in Latin-1
};

// The reward is always 1, and the observation is the count of frames.
extern const Task toy_clock;

// The reward is minus the mean distance of the actions from a goal, which is drawn anew each frame from the
// whole range. The observation is a constant, 1e6 + 100 * the goal and, for the critic only, the count of
// frames. Its metrics are "distance", and "high" and "low" for frames whose first action is within 0.05 of
// that end.
extern const Task toy_match;

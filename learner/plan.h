// A run's schedule, which follows from its settings alone. Version v of the parameters is what the learner
// has after it has taken in v rounds and done their iterations.
#pragma once

#include "common/config.h"

typedef struct {
    int streams;
    int lag;
    int members; // of a published policy
    int eval_episodes;
    int64_t segment_steps;
    int64_t short_episodes;
    int64_t round_frames;
    int64_t warmup_rounds, rounds;
    int64_t random_rounds; // those of the warm-up, unless the run starts with a trained policy
    int64_t replay_rounds; // enough to fill replay
    int64_t eval_every, log_every, policy_every;
    double steps_per_iteration, averaging;
} Plan;

// `config` is resolved.
Plan plan_new(const Config *config);

// What lies behind a version.
int64_t plan_frames(const Plan *plan, int64_t version);
int64_t plan_iterations(const Plan *plan, int64_t version);

// How much a version counts in the running average of the policy, from 0 to 1.
double plan_average_weight(const Plan *plan, int64_t version);

// The version that plays a round.
int64_t plan_version(const Plan *plan, int64_t round);

// The first round that a version's replay can hold anything of.
int64_t plan_replay_start(const Plan *plan, int64_t version);

// The time limit that a stream has in a round beside the task's own, in steps; or 0. A stream has one in
// every round, or in none.
int64_t plan_step_limit(const Plan *plan, int stream, int64_t round);

bool plan_keeps_policy(const Plan *plan, int64_t version);
bool plan_evaluates(const Plan *plan, int64_t version);
bool plan_logs(const Plan *plan, int64_t version);
// False for versions within the warm-up that nothing is played with.
bool plan_publishes(const Plan *plan, int64_t version);

// The functional actor-critic. functional.c sets it up; functional_update.c is its iteration.
#pragma once

#include "learner/agent/critic_net.h"
#include "learner/agent/encoder_net.h"

Agent *functional_new(const Config *config, const Description *task, Compute *compute, const AgentData *data,
                      Error *error);

// A lane's part of the ensemble: it alone updates these actors and these critics.
typedef struct {
    Work work;
    int index;
    int first, count;
    EncoderPass *encodings; // one if the encoder is shared, and otherwise one for each member
} Team;

// The rows of the actors' gradient: the two terms of equation 4.
enum { THROUGH_ACTION, THROUGH_CODE, GRADIENT_TERMS };

typedef struct {
    Agent agent;
    Config config;
    Compute *compute;
    AgentData data;
    Team teams[MAX_MEMBERS];
    int64_t unreported; // iterations

    ActorNet actor;
    CriticNet critic;
    EncoderNet encoder;
    Parameters actors, critics, encoders;

    // What the lanes share. n is the members, and m the transitions that each actor meets.
    Tensor inputs;             // [1, batch, observation + action]
    Tensor rewards, discounts; // [1, batch, 1]
    Tensor next_observations;  // [1, batch, observation]
    Tensor noise;              // [n, m, action]
    Tensor next_inputs;        // [n, m, observation + action], with each actor's own next actions
    Tensor next_scores;        // [n, n * m, 1], by each target critic
    Tensor codes;              // [encoders, n, code]
    Tensor dcodes;             // [n, n, code], from each critic
    Tensor observations;       // [1, batch, observation], for the actors' step
    Tensor stats;              // [n, 1, STAT_COUNT]

    char *appraisal_memory; // NULL until it is needed
} Functional;

// One lane's part of one iteration.
void functional_iterate(Functional *agent, Team *team);

// The agent's `appraise`.
bool functional_appraise(Agent *agent, const Policy *policy, int member, int64_t batch, Appraisal *out,
                         Error *error);

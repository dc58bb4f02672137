// The functional actor-critic. functional.c sets it up; functional_update.c is its iteration.
#pragma once

#include "learner/agent/critic_net.h"
#include "learner/agent/encoder_net.h"
#include "learner/agent/ensemble.h"

Agent *functional_new(const Config *config, const Description *task, Compute *compute, const AgentData *data,
                      Error *error);

// The rows of the actors' gradient: the two terms of equation 4.
enum { THROUGH_ACTION, THROUGH_CODE, GRADIENT_TERMS };

typedef struct {
    Ensemble base;
    EncoderPass *encodings[MAX_MEMBERS]; // each lane's: one if the encoder is shared, or one for each member

    ActorNet actor;
    CriticNet critic;
    EncoderNet encoder;
    Parameters actors, critics, encoders;

    // What the lanes share. n is the members, and m the transitions that each actor meets.
    Tensor noise;       // [n, m, action]
    Tensor next_inputs; // [n, m, observation + action], with each actor's own next actions
    Tensor next_scores; // [n, n * m, 1], by each target critic
    Tensor codes;       // [encoders, n, code]
    Tensor dcodes;      // [n, n, code], from each critic

    char *appraisal_memory; // nullptr until it is needed
} Functional;

// The ensemble's `iterate`.
void functional_iterate(Ensemble *ensemble, Team *team);

// The agent's `appraise`.
bool functional_appraise(Agent *agent, const Policy *policy, int member, int64_t batch, Appraisal *out,
                         Error *error);

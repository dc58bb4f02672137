// Soft actor-critic, and with other settings RLPD. soft.c sets it up; soft_update.c is its iteration.
#pragma once

#include "learner/agent/actor_net.h"
#include "learner/agent/ensemble.h"

Agent *soft_new(const Config *config, const Description *task, Compute *compute, const AgentData *data,
                Error *error);

enum { MAX_SOFT_CRITIC_LAYERS = 6 };

typedef struct {
    Ensemble base;

    ActorNet actor;
    Layer critic[MAX_SOFT_CRITIC_LAYERS];
    int critic_layers;
    Span log_temperature;
    Parameters actors, critics, temperature; // there is one actor

    // Each lane fills its own rows.
    Tensor next_noise, noise; // [1, batch, action], for the targets and for the actor's step
    Tensor next_values;       // [1, batch, 1]
} Soft;

// The ensemble's `iterate`.
void soft_iterate(Ensemble *ensemble, Team *team);

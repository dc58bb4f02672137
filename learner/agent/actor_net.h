// An actor: two hidden layers, and an output that tanh turns into the action. A Gaussian actor's output goes
// on with the logarithms of its deviations.
#pragma once

#include "learner/agent/layer.h"

enum { ACTOR_LAYERS = 3 };

typedef struct {
    Layer layers[ACTOR_LAYERS];
    int actions;
} ActorNet;

typedef struct {
    LayerPass layers[ACTOR_LAYERS];
} ActorPass;

ActorNet actor_net_add(Parameters *parameters, const Config *config, const Description *task, bool gaussian);

// From normalised observations to the outputs before tanh. It leaves out the columns for the critic only.
Tensor actor_net_forward(Work *work, ActorPass *pass, const ActorNet *net, Tensor values,
                         Tensor observations);

// The members as a policy, with its normaliser and noise still to fill in.
Policy *actor_net_publish(const ActorNet *net, Tensor values, Compute *compute);

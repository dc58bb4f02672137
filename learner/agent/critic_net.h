// A critic's state-action encoder and joint encoder (equation 9). The joint encoder's first layer is split
// into a part for the actor's code, done once per actor, and a part for the transition, done once per
// transition.
#pragma once

#include "learner/agent/layer.h"

enum { SA_LAYERS = 3, JOINT_LAYERS = 3, CRITIC_LAYERS = SA_LAYERS + JOINT_LAYERS };

typedef struct {
    Layer layers[CRITIC_LAYERS];
    Layer code;
    Layer dynamics; // from the state-action encoding to the observation's change; zeroed if there is none
} CriticNet;

typedef struct {
    LayerPass layers[CRITIC_LAYERS];
    LayerPass code, dynamics;
} CriticPass;

CriticNet critic_net_add(Parameters *parameters, const Config *config, const Description *task);

// codes [critics, actors, code] and inputs [critics, n, observation + action] give [critics, rows, bins], one
// actor's rows after another's. With `cross` each actor meets all n inputs, and otherwise its share of them.
Tensor critic_net_forward(Work *work, CriticPass *pass, const CriticNet *net, Tensor values, Tensor codes,
                          Tensor inputs, bool cross);

// After the forward pass: [critics, n, observation]. Replace it by its gradient, for the backward pass.
Tensor critic_net_predict(Work *work, CriticPass *pass, const CriticNet *net, Tensor values);

// `gradients`, `dcodes` and `dactions` may each be absent.
void critic_net_backward(Work *work, CriticPass *pass, Tensor gradients, Tensor doutput, Tensor dcodes,
                         Tensor dactions);

// The actor encoder. A token is one neuron of an actor's last two layers, and its features are that neuron's
// values on the trainable probe states. The code is read from token 0.
#pragma once

#include "learner/agent/actor_net.h"
#include "learner/agent/transformer.h"

typedef struct {
    const ActorNet *actor;
    Span probes;
    Transformer layers[MAX_ENCODER_LAYERS];
    int layer_count;
    Layer out;
    Tensor position; // [1, tokens, probes]; the owner places it
} EncoderNet;

typedef struct {
    ActorPass actor;
    TransformerPass layers[MAX_ENCODER_LAYERS];
    LayerPass out;
} EncoderPass;

EncoderNet encoder_net_add(Parameters *parameters, const Config *config, const ActorNet *actor);

// Fills `position` with sines and cosines.
void encoder_net_initialise(const EncoderNet *net, Compute *compute);

// One encoder's codes for several actors, as [1, actors, code].
Tensor encoder_net_forward(Work *work, EncoderPass *pass, const EncoderNet *net, Tensor values,
                           Tensor actor_values);

// The critic's step wants `gradients`, and the actor's step `actor_gradients`. The other is absent.
void encoder_net_backward(Work *work, const EncoderPass *pass, const EncoderNet *net, Tensor gradients,
                          Tensor actor_gradients, Tensor dcodes);

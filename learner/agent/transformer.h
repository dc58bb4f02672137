// A transformer encoder layer: one attention head, a GELU layer four times as wide, and LayerNorm after each.
//
// With one head, the key's weights can multiply the queries, and the value's weights the mixed tokens. That
// changes no result, and a layer that is asked for one token's output then projects only single vectors. The
// key has no bias, since the softmax would cancel it.
#pragma once

#include "learner/agent/layer.h"

typedef struct {
    Layer query, key, value, out, up, down;
} Transformer;

typedef struct {
    LayerPass query, key, value, out, up, down;
    Tensor x, attention;
} TransformerPass;

Transformer transformer_add(Parameters *parameters, int index, int width);

// x [sequences, tokens, width] gives the same shape or, with `first_only`, [sequences, 1, width].
Tensor transformer_forward(Work *work, TransformerPass *pass, const Transformer *net, Tensor values, Tensor x,
                           bool first_only);

// Returns the gradient for x, in fp32.
Tensor transformer_backward(Work *work, const TransformerPass *pass, Tensor gradients, Tensor dy);

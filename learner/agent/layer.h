// Dense layers, and chains of them. A Layer is a place in flat buffers; `values` and `gradients` are the
// buffers of the members to run it for. With `gradients` absent, a backward pass leaves the parameters'
// gradients alone.
#pragma once

#include "learner/agent/parameters.h"

typedef struct {
    int inputs, outputs;
    Norm norm;
    Activation activation;
    bool no_bias;
    float bound; // of the first weights; 0 means 1 / sqrt(inputs)
} LayerSpec;

typedef struct {
    Norm norm;
    Activation activation;
    Span weight, bias, gain, shift;
} Layer;

// The bound for a layer whose first outputs should be near 0.
#define OUTPUT_BOUND 3e-3F

Layer layer_add(Parameters *parameters, const char *name, LayerSpec spec);

// What a forward pass leaves for the backward pass.
typedef struct {
    const Layer *layer;
    Dense dense;
    Tensor dbias; // where the bias's gradient goes, if the bias came from another layer
} LayerPass;

// A pass that has not run. The caller may then set its residual, its bias and y's rows.
LayerPass layer_bind(const Layer *layer, Tensor values, Tensor x);
// Runs it, into a new tensor.
Tensor layer_run(Work *work, LayerPass *pass, Form form);
// Both of those.
Tensor layer_forward(Work *work, LayerPass *pass, const Layer *layer, Tensor values, Tensor x, Form form);
// The caller fills in y, and what it wants of x and the residual.
void layer_backward(Work *work, const LayerPass *pass, Tensor gradients, DenseGradient gradient);

// Each layer feeds the next. The last one's output has the form `last`.
Tensor chain_forward(Work *work, LayerPass *passes, const Layer *layers, int count, Tensor values, Tensor x,
                     Form last);
// `dx` may be absent.
void chain_backward(Work *work, const LayerPass *passes, int count, Tensor gradients, Tensor dy, Tensor dx);

#include "learner/agent/layer.h"

#include "common/numbers.h"

Layer layer_add(Parameters *parameters, const char *name, LayerSpec spec) {
    const Init zero = {INIT_CONSTANT, 0};
    const Init uniform = {INIT_UNIFORM, spec.bound != 0 ? spec.bound : 1 / sqrtf((float)spec.inputs)};
    Layer layer = {.norm = spec.norm, .activation = spec.activation};
    layer.weight = parameters_add(parameters, name, "weight", spec.inputs, spec.outputs, uniform);
    if (!spec.no_bias) layer.bias = parameters_add(parameters, name, "bias", 1, spec.outputs, zero);
    if (spec.norm == NORM_LAYER) {
        layer.gain = parameters_add(parameters, name, "gain", 1, spec.outputs, (Init){INIT_CONSTANT, 1});
        layer.shift = parameters_add(parameters, name, "shift", 1, spec.outputs, zero);
    }
    return layer;
}

LayerPass layer_bind(const Layer *layer, Tensor values, Tensor x) {
    return (LayerPass){
        .layer = layer,
        .dense = {.norm = layer->norm,
                  .activation = layer->activation,
                  .x = x,
                  .weight = span_view(layer->weight, values),
                  .bias = span_view(layer->bias, values),
                  .gain = span_view(layer->gain, values),
                  .shift = span_view(layer->shift, values),
                  .y = {.members = values.members, .rows = x.rows, .cols = layer->weight.cols}}};
}

Tensor layer_run(Work *work, LayerPass *pass, Form form) {
    Dense *dense = &pass->dense;
    dense->y = work_like(work, form, dense->y);
    if (!work->forward_only && (dense->norm != NORM_NONE || dense->activation == ACTIVATION_GELU))
        dense->saved = work_like(work, form == FORM_EXACT ? FORM_EXACT : FORM_OPERAND, dense->y);
    if (!work->forward_only && dense->norm != NORM_NONE)
        dense->inverse_deviation = work_like(work, FORM_EXACT, tensor_cols(dense->y, 0, 1));
    RUN(work, dense, dense);
    return dense->y;
}

Tensor layer_forward(Work *work, LayerPass *pass, const Layer *layer, Tensor values, Tensor x, Form form) {
    *pass = layer_bind(layer, values, x);
    return layer_run(work, pass, form);
}

void layer_backward(Work *work, const LayerPass *pass, Tensor gradients, DenseGradient gradient) {
    gradient.weight = span_view(pass->layer->weight, gradients);
    gradient.bias = tensor_present(pass->dbias) ? pass->dbias : span_view(pass->layer->bias, gradients);
    gradient.gain = span_view(pass->layer->gain, gradients);
    gradient.shift = span_view(pass->layer->shift, gradients);
    RUN(work, dense_backward, &pass->dense, &gradient);
}

Tensor chain_forward(Work *work, LayerPass *passes, const Layer *layers, int count, Tensor values, Tensor x,
                     Form last) {
    for (int i = 0; i < count; i++)
        x = layer_forward(work, &passes[i], &layers[i], values, x, i == count - 1 ? last : FORM_OPERAND);
    return x;
}

void chain_backward(Work *work, const LayerPass *passes, int count, Tensor gradients, Tensor dy, Tensor dx) {
    // One buffer serves every layer in turn, and so stays in the cache.
    int rows = 0;
    int cols = 0;
    for (int i = 1; i < count; i++) {
        rows = (int)max_of(rows, passes[i].dense.x.rows);
        cols = (int)max_of(cols, passes[i].dense.x.cols);
    }
    const size_t mark = work->arena.used;
    const Tensor buffer = arena_tensor(&work->arena, FORM_EXACT, dy.members, rows, cols);
    for (int i = count - 1; i >= 0; i--) {
        const Tensor x = passes[i].dense.x;
        const Tensor next = i > 0 ? tensor_reshape(buffer, x.rows, x.cols) : dx;
        layer_backward(work, &passes[i], gradients, (DenseGradient){.y = dy, .x = next});
        dy = next;
    }
    work_release(work, mark);
}

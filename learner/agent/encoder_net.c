#include "learner/agent/encoder_net.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

EncoderNet encoder_net_add(Parameters *parameters, const Config *config, const ActorNet *actor) {
    const int width = (int)config->probes;
    const Span last = actor->layers[ACTOR_LAYERS - 1].weight;
    EncoderNet net = {.actor = actor,
                      .layer_count = (int)config->encoder_layers,
                      .position = {.members = 1, .rows = last.rows + last.cols, .cols = width}};
    net.probes = parameters_add(parameters, "probes", "states", width, actor->layers[0].weight.rows,
                                (Init){INIT_NORMAL, 2});
    for (int i = 0; i < net.layer_count; i++) net.layers[i] = transformer_add(parameters, i, width);
    net.out = layer_add(parameters, "out",
                        (LayerSpec){.inputs = width, .outputs = (int)config->actor_code, .norm = NORM_LAYER});
    return net;
}

void encoder_net_initialise(const EncoderNet *net, Compute *compute) {
    const int width = net->position.cols;
    float *values = memory_new((size_t)net->position.rows * (size_t)width, sizeof *values);
    float *next = values;
    for (int token = 0; token < net->position.rows; token++)
        for (int c = 0; c < width; c++) {
            const double angle = token * pow(1e4, -(double)(c - c % 2) / width);
            *next++ = (float)(c % 2 ? cos(angle) : sin(angle));
        }
    compute_write(compute, net->position, values);
    free(values);
}

Tensor encoder_net_forward(Work *work, EncoderPass *pass, const EncoderNet *net, Tensor values,
                           Tensor actor_values) {
    const Tensor raw =
        actor_net_forward(work, &pass->actor, net->actor, actor_values, span_view(net->probes, values));
    const Tensor hidden = pass->actor.layers[ACTOR_LAYERS - 1].dense.x;
    const Tensor action = work_like(work, FORM_EXACT, raw);
    RUN(work, squash, action, raw, NO_TENSOR, 0);

    const Tensor position = net->position;
    Tensor x = arena_tensor(&work->arena, net->layer_count > 1 ? FORM_BOTH : FORM_EXACT, raw.members,
                            position.rows, position.cols);
    RUN(work, transpose, tensor_rows(x, 0, hidden.cols), hidden, tensor_rows(position, 0, hidden.cols));
    RUN(work, transpose, tensor_rows(x, hidden.cols, raw.cols), action,
        tensor_rows(position, hidden.cols, raw.cols));

    for (int i = 0; i < net->layer_count; i++)
        x = transformer_forward(work, &pass->layers[i], &net->layers[i], values, x,
                                i == net->layer_count - 1);
    return layer_forward(work, &pass->out, &net->out, values, tensor_join(x), FORM_EXACT);
}

void encoder_net_backward(Work *work, const EncoderPass *pass, const EncoderNet *net, Tensor gradients,
                          Tensor actor_gradients, Tensor dcodes) {
    const size_t mark = work->arena.used;
    const LayerPass *last = &pass->actor.layers[ACTOR_LAYERS - 1];
    const Tensor raw = last->dense.y;

    Tensor dx = work_like(work, FORM_EXACT, pass->out.dense.x);
    layer_backward(work, &pass->out, gradients, (DenseGradient){.y = dcodes, .x = dx});
    for (int i = net->layer_count - 1; i >= 0; i--)
        dx = transformer_backward(work, &pass->layers[i], gradients, dx);

    // The hidden neurons are tokens themselves, and also feed the action's tokens.
    const Tensor dhidden = work_like(work, FORM_EXACT, last->dense.x);
    const Tensor draw = work_like(work, FORM_EXACT, raw);
    RUN(work, transpose, dhidden, tensor_rows(dx, 0, dhidden.cols), NO_TENSOR);
    RUN(work, transpose, draw, tensor_rows(dx, dhidden.cols, raw.cols), NO_TENSOR);
    RUN(work, squash_backward, draw, raw);
    layer_backward(work, last, actor_gradients,
                   (DenseGradient){.y = draw, .x = dhidden, .accumulate_x = true});

    // Every actor has its own pull on the probes.
    const Tensor dprobes = span_view(net->probes, gradients);
    const Tensor pulls = arena_tensor(&work->arena, FORM_EXACT, raw.members, dprobes.rows, dprobes.cols);
    chain_backward(work, pass->actor.layers, ACTOR_LAYERS - 1, actor_gradients, dhidden, pulls);
    RUN(work, sum, dprobes, pulls, 1);
    work_release(work, mark);
}

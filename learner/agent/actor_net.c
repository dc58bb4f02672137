#include "learner/agent/actor_net.h"

ActorNet actor_net_add(Parameters *parameters, const Config *config, const Description *task, bool gaussian) {
    const int width = (int)config->actor_hidden;
    LayerSpec hidden = {.inputs = task->policy_observation_size,
                        .outputs = width,
                        .norm = config->actor_norm ? NORM_RMS : NORM_NONE,
                        .activation = ACTIVATION_RELU};
    ActorNet net = {.actions = task->action_count};
    net.layers[0] = layer_add(parameters, "first", hidden);
    hidden.inputs = width;
    net.layers[1] = layer_add(parameters, "second", hidden);
    net.layers[2] = layer_add(
        parameters, "last",
        (LayerSpec){.inputs = width, .outputs = (gaussian ? 2 : 1) * net.actions, .bound = OUTPUT_BOUND});
    return net;
}

Tensor actor_net_forward(Work *work, ActorPass *pass, const ActorNet *net, Tensor values,
                         Tensor observations) {
    const Tensor seen = tensor_cols(observations, 0, net->layers[0].weight.rows);
    return chain_forward(work, pass->layers, net->layers, ACTOR_LAYERS, values, seen, FORM_EXACT);
}

// The layer's outputs from `first` on, as many as `to` has.
static void read_layer(const Layer *layer, Tensor values, int first, const PolicyLayer *to,
                       Compute *compute) {
    compute_read(compute, tensor_cols(span_view(layer->weight, values), first, to->outputs), to->weight);
    compute_read(compute, tensor_cols(span_view(layer->bias, values), first, to->outputs), to->bias);
}

Policy *actor_net_publish(const ActorNet *net, Tensor values, Compute *compute) {
    const Layer *last = &net->layers[ACTOR_LAYERS - 1];
    Policy shape = {
        .members = values.members, .layer_count = ACTOR_LAYERS, .gaussian = last->weight.cols > net->actions};
    for (int i = 0; i < ACTOR_LAYERS; i++) {
        const Layer *layer = &net->layers[i];
        shape.layers[i] = (PolicyLayer){.inputs = layer->weight.rows,
                                        .outputs = layer == last ? net->actions : layer->weight.cols,
                                        .norm = layer->norm,
                                        .activation = layer == last ? ACTIVATION_TANH : layer->activation};
    }
    Policy *policy = policy_new(&shape);
    for (int i = 0; i < ACTOR_LAYERS; i++)
        read_layer(&net->layers[i], values, 0, &policy->layers[i], compute);
    if (policy->gaussian) read_layer(last, values, net->actions, &policy->log_deviation, compute);
    return policy;
}

#include "learner/agent/actor_net.h"

ActorNet actor_net_add(Parameters *parameters, const Config *config, const Description *task) {
    const int width = (int)config->actor_hidden;
    LayerSpec hidden = {.inputs = task->policy_observation_size,
                        .outputs = width,
                        .norm = config->actor_norm ? NORM_RMS : NORM_NONE,
                        .activation = ACTIVATION_RELU};
    ActorNet net;
    net.layers[0] = layer_add(parameters, "first", hidden);
    hidden.inputs = width;
    net.layers[1] = layer_add(parameters, "second", hidden);
    net.layers[2] =
        layer_add(parameters, "last",
                  (LayerSpec){.inputs = width, .outputs = task->action_count, .bound = OUTPUT_BOUND});
    return net;
}

Tensor actor_net_forward(Work *work, ActorPass *pass, const ActorNet *net, Tensor values,
                         Tensor observations) {
    const Tensor seen = tensor_cols(observations, 0, net->layers[0].weight.rows);
    return chain_forward(work, pass->layers, net->layers, ACTOR_LAYERS, values, seen, FORM_EXACT);
}

Policy *actor_net_publish(const ActorNet *net, Tensor values, Compute *compute) {
    Policy shape = {.members = values.members, .layer_count = ACTOR_LAYERS};
    for (int i = 0; i < ACTOR_LAYERS; i++) {
        const Layer *layer = &net->layers[i];
        shape.layers[i] =
            (PolicyLayer){.inputs = layer->weight.rows,
                          .outputs = layer->weight.cols,
                          .norm = layer->norm,
                          .activation = i == ACTOR_LAYERS - 1 ? ACTIVATION_TANH : layer->activation};
    }
    Policy *policy = policy_new(&shape);
    for (int i = 0; i < ACTOR_LAYERS; i++) {
        compute_read(compute, span_view(net->layers[i].weight, values), policy->layers[i].weight);
        compute_read(compute, span_view(net->layers[i].bias, values), policy->layers[i].bias);
    }
    return policy;
}

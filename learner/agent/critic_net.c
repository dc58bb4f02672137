#include "learner/agent/critic_net.h"

#include <math.h>

static LayerSpec hidden(int inputs, int outputs) {
    return (LayerSpec){
        .inputs = inputs, .outputs = outputs, .norm = NORM_LAYER, .activation = ACTIVATION_RELU};
}

CriticNet critic_net_add(Parameters *parameters, const Config *config, const Description *task) {
    const int width = (int)config->critic_hidden;
    const int sa_code = (int)config->sa_code;
    const int actor_code = (int)config->actor_code;
    LayerSpec joining = hidden(sa_code, width);
    joining.no_bias = true;
    joining.bound = 1 / sqrtf((float)(actor_code + sa_code));

    CriticNet net = {0};
    net.layers[0] = layer_add(parameters, "sa0", hidden(task->observation_size + task->action_count, width));
    net.layers[1] = layer_add(parameters, "sa1", hidden(width, width));
    net.layers[2] = layer_add(parameters, "sa2", hidden(width, sa_code));
    net.code = layer_add(parameters, "code",
                         (LayerSpec){.inputs = actor_code, .outputs = width, .bound = joining.bound});
    net.layers[3] = layer_add(parameters, "joint0", joining);
    net.layers[4] = layer_add(parameters, "joint1", hidden(width, width));
    net.layers[5] =
        layer_add(parameters, "joint2",
                  (LayerSpec){.inputs = width, .outputs = (int)config->bins, .bound = OUTPUT_BOUND});
    if (config->dynamics > 0)
        net.dynamics = layer_add(
            parameters, "dynamics",
            (LayerSpec){.inputs = sa_code, .outputs = task->observation_size, .bound = OUTPUT_BOUND});
    return net;
}

Tensor critic_net_forward(Work *work, CriticPass *pass, const CriticNet *net, Tensor values, Tensor codes,
                          Tensor inputs, bool cross) {
    pass->dynamics.layer = nullptr;
    const Tensor features =
        chain_forward(work, pass->layers, net->layers, SA_LAYERS, values, inputs, FORM_OPERAND);

    // Each actor's part of the first joint layer is the bias of that actor's rows.
    LayerPass *joining = &pass->layers[SA_LAYERS];
    *joining = layer_bind(&net->layers[SA_LAYERS], values, features);
    joining->dense.bias = layer_forward(work, &pass->code, &net->code, values, codes, FORM_EXACT);
    if (cross) joining->dense.y.rows *= codes.rows;
    const Tensor joined = layer_run(work, joining, FORM_OPERAND);

    return chain_forward(work, joining + 1, &net->layers[SA_LAYERS + 1], JOINT_LAYERS - 1, values, joined,
                         FORM_EXACT);
}

Tensor critic_net_predict(Work *work, CriticPass *pass, const CriticNet *net, Tensor values) {
    return layer_forward(work, &pass->dynamics, &net->dynamics, values, pass->layers[SA_LAYERS].dense.x,
                         FORM_EXACT);
}

void critic_net_backward(Work *work, CriticPass *pass, Tensor gradients, Tensor doutput, Tensor dcodes,
                         Tensor dactions) {
    const Tensor dbias = work_like(work, FORM_EXACT, pass->code.dense.y);
    pass->layers[SA_LAYERS].dbias = dbias;
    const Tensor dfeatures = work_like(work, FORM_EXACT, pass->layers[SA_LAYERS].dense.x);
    chain_backward(work, &pass->layers[SA_LAYERS], JOINT_LAYERS, gradients, doutput, dfeatures);
    if (pass->dynamics.layer)
        layer_backward(work, &pass->dynamics, gradients,
                       (DenseGradient){.y = pass->dynamics.dense.y, .x = dfeatures, .accumulate_x = true});
    chain_backward(work, pass->layers, SA_LAYERS, gradients, dfeatures, dactions);
    layer_backward(work, &pass->code, gradients, (DenseGradient){.y = dbias, .x = dcodes});
}

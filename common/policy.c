#include "common/policy.h"

#include "common/memory.h"
#include "common/numbers.h"

#include <stdlib.h>
#include <string.h>

// Outputs are computed a block at a time. A row's last block reads on into what follows it, and the surplus
// is dropped, so buffers end with one spare block.
enum { BLOCK = 16 };
typedef float Block __attribute__((vector_size(BLOCK * sizeof(float)), aligned(sizeof(float)), may_alias));

static size_t layer_size(const PolicyLayer *layer, int members) {
    return (size_t)members * ((size_t)layer->inputs + 1) * (size_t)layer->outputs;
}

size_t policy_value_count(const Policy *shape) {
    size_t count = 2 * (size_t)shape->layers[0].inputs;
    for (int i = 0; i < shape->layer_count; i++) {
        const size_t copies = shape->gaussian && i == shape->layer_count - 1 ? 2 : 1;
        count += copies * layer_size(&shape->layers[i], shape->members);
    }
    return count;
}

// Returns where the next layer goes.
static float *place_layer(PolicyLayer *layer, int members, float *values) {
    layer->weight = values;
    layer->bias = values + (size_t)members * (size_t)layer->outputs * (size_t)layer->inputs;
    return values + layer_size(layer, members);
}

Policy *policy_new(const Policy *shape) {
    Policy *policy = memory_copy(shape, sizeof *shape);
    policy->value_count = policy_value_count(shape);
    policy->values = memory_new(policy->value_count + BLOCK, sizeof(float));
    policy->mean = policy->values;
    policy->scale = policy->mean + shape->layers[0].inputs;
    float *next = policy->scale + shape->layers[0].inputs;
    for (int i = 0; i < shape->layer_count; i++) {
        PolicyLayer *layer = &policy->layers[i];
        next = place_layer(layer, shape->members, next);
        if (!shape->gaussian || i < shape->layer_count - 1) continue;
        policy->log_deviation = (PolicyLayer){.inputs = layer->inputs, .outputs = layer->outputs};
        place_layer(&policy->log_deviation, shape->members, next);
    }
    return policy;
}

void policy_destroy(Policy **policy) {
    if (*policy) free((*policy)->values);
    free(*policy);
    *policy = nullptr;
}

// The inputs that are not zero. After a ReLU that is about half of them.
typedef struct {
    int count;
    int index[MAX_POLICY_WIDTH];
    float value[MAX_POLICY_WIDTH];
} Sparse;

[[gnu::always_inline]] static inline void accumulate(const Sparse *x, const float *weight, int stride,
                                                     const float *bias, float *y, int blocks) {
    Block sums[4];
#pragma GCC unroll 4
    for (int b = 0; b < blocks; b++) sums[b] = ((const Block *)bias)[b];
    for (int i = 0; i < x->count; i++) {
        const Block *row = (const Block *)(weight + (ptrdiff_t)x->index[i] * stride);
#pragma GCC unroll 4
        for (int b = 0; b < blocks; b++) sums[b] += x->value[i] * row[b];
    }
#pragma GCC unroll 4
    for (int b = 0; b < blocks; b++) ((Block *)y)[b] = sums[b];
}

// ThreadSanitizer is not yet running when the loader chooses among clones.
#ifndef __SANITIZE_THREAD__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
static void affine(const Sparse *x, const float *weight, const float *bias, int outputs, float *y) {
    int c = 0;
    for (; c + 4 * BLOCK <= outputs; c += 4 * BLOCK) accumulate(x, weight + c, outputs, bias + c, y + c, 4);
    for (; c < outputs; c += BLOCK) accumulate(x, weight + c, outputs, bias + c, y + c, 1);
}

static float rms_scale(const float *x, int count) {
    float sums[4] = {0};
    int i = 0;
    for (; i + 4 <= count; i += 4)
        for (int k = 0; k < 4; k++) sums[k] += x[i + k] * x[i + k];
    for (; i < count; i++) sums[0] += x[i] * x[i];
    return 1 / sqrtf((sums[0] + sums[1] + sums[2] + sums[3]) / (float)count + NORM_EPSILON);
}

static void run_affine(const PolicyLayer *layer, int member, const Sparse *x, float *y) {
    const ptrdiff_t first_unit = (ptrdiff_t)member * layer->outputs;
    affine(x, layer->weight + first_unit * layer->inputs, layer->bias + first_unit, layer->outputs, y);
}

static void add_deviations(const Policy *policy, int member, const Sparse *x, const float *draws, float *y) {
    float logarithms[MAX_POLICY_WIDTH + BLOCK];
    run_affine(&policy->log_deviation, member, x, logarithms);
    for (int i = 0; i < policy->log_deviation.outputs; i++)
        y[i] += expf((float)clamp(logarithms[i], MIN_LOG_DEVIATION, MAX_LOG_DEVIATION)) * draws[i];
}

// `draws` is nullptr, unless a Gaussian policy explores. Returns the number of actions.
static int run(const Policy *policy, int member, const float *observation, const float *draws,
               float *action) {
    Sparse x;
    float y[MAX_POLICY_WIDTH + BLOCK];
    int outputs = 0;
    x.count = policy->layers[0].inputs;
    for (int i = 0; i < x.count; i++) {
        x.index[i] = i;
        x.value[i] = (observation[i] - policy->mean[i]) * policy->scale[i];
    }
    for (int l = 0; l < policy->layer_count; l++) {
        const PolicyLayer *layer = &policy->layers[l];
        run_affine(layer, member, &x, y);
        if (draws && l == policy->layer_count - 1) add_deviations(policy, member, &x, draws, y);

        const float scale = layer->norm == NORM_RMS ? rms_scale(y, layer->outputs) : 1;
        const bool relu = layer->activation == ACTIVATION_RELU;
        int count = 0;
        for (int i = 0; i < layer->outputs; i++) {
            const float value = layer->activation == ACTIVATION_TANH ? tanhf(y[i] * scale) : y[i] * scale;
            const bool passes = !relu | (value > 0);
            if (l == policy->layer_count - 1) action[i] = passes ? value : 0;
            x.index[count] = i;
            x.value[count] = value;
            count += passes;
        }
        x.count = count;
        outputs = layer->outputs;
    }
    return outputs;
}

void policy_act(const Policy *policy, int member, const float *observation, float *action) {
    run(policy, member, observation, nullptr, action);
}

void policy_explore(const Policy *policy, int member, const float *observation, const float *draws,
                    float *action) {
    const int actions = run(policy, member, observation, policy->gaussian ? draws : nullptr, action);
    for (int i = 0; !policy->gaussian && i < actions; i++)
        action[i] = (float)clamp(action[i] + policy->noise * draws[i], -1, 1);
}

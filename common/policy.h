// A published policy: an ensemble of multilayer perceptrons and their normaliser. It describes its own layers
// and noise, so whoever runs or stores it needs to know nothing of the algorithm.
#pragma once

#include <stddef.h>

typedef enum { NORM_NONE, NORM_RMS, NORM_LAYER } Norm;
typedef enum { ACTIVATION_NONE, ACTIVATION_RELU, ACTIVATION_TANH, ACTIVATION_GELU } Activation;

#define NORM_EPSILON 1e-5F
#define MIN_LOG_DEVIATION (-20.0F)
#define MAX_LOG_DEVIATION 2.0F

enum { MAX_POLICY_LAYERS = 8, MAX_POLICY_WIDTH = 16384 };

// activation(norm(x * weight + bias)). A policy's layers use neither NORM_LAYER nor ACTIVATION_GELU.
typedef struct {
    int inputs, outputs;
    Norm norm;
    Activation activation;
    float *weight; // [members, inputs, outputs]
    float *bias;   // [members, outputs]
} PolicyLayer;

typedef struct {
    int members;
    int layer_count;
    PolicyLayer layers[MAX_POLICY_LAYERS];
    // A Gaussian policy explores by adding deviation * a normal draw to its last layer's x * weight + bias.
    // Any other adds noise * the draw to its action.
    bool gaussian;
    PolicyLayer log_deviation; // beside the last layer, with its shape; clamped, and then exponentiated
    double noise;
    double noise_correlation; // the draws' AR(1) coefficient
    double noise_variety;     // in doublings: how far an episode varies the draws, and 1 - that
    float *mean, *scale;      // the first layer's input is (observation - mean) * scale
    float *values;            // one buffer, of which all the arrays above are parts
    size_t value_count;
} Policy;

// The floats that a policy of this shape holds. In `shape`, the pointers are ignored.
size_t policy_value_count(const Policy *shape);

// A zeroed policy of that shape. `log_deviation` follows from the rest.
Policy *policy_new(const Policy *shape);
void policy_destroy(Policy **policy);

// A member's noise-free action, in [-1, 1], for a raw observation. The bits do not depend on the instruction
// set. It allocates nothing.
void policy_act(const Policy *policy, int member, const float *observation, float *action);

// Its exploring action, given a standard normal draw for each action.
void policy_explore(const Policy *policy, int member, const float *observation, const float *draws,
                    float *action);

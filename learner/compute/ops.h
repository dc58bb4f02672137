// The operations that the algorithms are written on. A back end fills the table. Every pointer in an argument
// is to the device's memory, and whatever changes between iterations is behind one, so that a back end may
// record an iteration once and replay it.
#pragma once

#include "common/policy.h"
#include "learner/compute/tensor.h"

// One of a back end's parallel workers. It knows the number of the iteration in progress.
typedef struct Lane Lane;

// Flags of `product`.
enum { PRODUCT_PLAIN = 0, TRANSPOSE_A = 1, TRANSPOSE_B = 2, ACCUMULATE = 4 };

// y = activation(norm(x * weight + bias + residual) * gain + shift)
//
// The rows of y fall into as many equal groups as `bias` has rows, and each group gets its own. Either x has
// as many rows as y, or every group meets all of x. Only x, weight and y are required; gain and shift go with
// NORM_LAYER. The activation is none, ReLU or, without a norm, GELU.
typedef struct {
    Norm norm;
    Activation activation;
    Tensor x;                         // [members, rows, in]
    Tensor weight, bias, gain, shift; // [members, in, out], [members, groups, out], [members, 1, out] twice
    Tensor residual;                  // like y; fp32
    Tensor y;                         // [members, rows, out]
    Tensor saved;                     // like y, for the backward pass: the norm's result, or GELU's slope
    Tensor inverse_deviation;         // [members, rows, 1], for the backward pass of a norm; fp32
} Dense;

// Gradients with respect to the parts of a Dense. y's is given, and those of the others that are present are
// written; the parameters' and the residual's are fp32. x's may overwrite y's, and if it is narrower than x
// it is for x's last columns.
typedef struct {
    Tensor y;
    Tensor x, weight, bias, gain, shift, residual;
    bool accumulate_x;
} DenseGradient;

// A row of replay is an observation, the action taken there, the reward for it, and one of these marks. The
// next row holds the next observation.
enum { ROW_OBSERVATION_ONLY, ROW_STEP, ROW_TERMINAL_STEP };

// Each stream has a ring of rows.
typedef struct {
    const float *rows;      // [streams, capacity, observations + actions + 2]
    const int64_t *written; // [streams]: rows ever written
    int64_t capacity;
    int streams, observations, actions;
    const float *mean, *scale; // [observations]: the normaliser
} ReplayView;

// Draws rows [first_row, first_row + rows) of a batch. Only `observation` is required.
typedef struct {
    ReplayView replay;
    uint64_t key; // with the iteration and the row, decides the draw
    int first_row;
    int return_steps;
    float gamma;
    float recency; // a ring's index is size * u^(1 / recency), from the oldest
    Tensor observation, action, reward, discount, next_observation;
    Tensor change; // of the normalised observation, in the first step alone
} Sample;

// A critic's output is one column, the value itself, or the logits of a histogram. Bin i stands for
// `low + width * (i - BINS_BELOW)`. What the operations call a score is a value in those units: the expected
// i - BINS_BELOW, or the scalar.
typedef struct {
    double low, width;
} ValueScale;

enum { BINS_BELOW = 3 };
#define HISTOGRAM_PRIOR 0.25F // taken off a logit for each bin that it lies from `low`
#define HISTOGRAM_SIGMA 0.75F // of the Gaussian around a target, in bins

// Columns of a [members, 1, STAT_COUNT] tensor, to which operations add means over their rows.
enum {
    STAT_CRITIC_LOSS,
    STAT_VALUE,
    STAT_SPREAD, // standard deviation of the next value among the critics
    STAT_CLIPPED_LOW,
    STAT_CLIPPED_HIGH,
    STAT_ACTOR_LOSS,
    STAT_SATURATED, // share of actions beyond SATURATED
    STAT_FIRST_TERM,
    STAT_SECOND_TERM,
    STAT_DYNAMICS_LOSS,
    STAT_ENTROPY,
    STAT_TEMPERATURE,
    STAT_COUNT
};
#define SATURATED 0.99F
#define CHANGE_EPSILON 1e-4F

// The mean over rows of the error against y = reward + discount * next value. All fp32.
typedef struct {
    Tensor output;           // [members, rows, bins]; replaced by the loss's gradient
    Tensor next_scores;      // [all critics, rows, 1]
    Tensor reward, discount; // [1, n, 1]; row r of the output has transition r % n
    int first_critic;        // which of next_scores is the first member's own
    bool mean_target;        // bootstrap from the mean of next_scores
    float optimism;          // plus this many of their standard deviations
    const ValueScale *scale; // only for a histogram
    Tensor stats;
} TdLoss;

// A Gaussian actor's draws: action = tanh(mean + deviation * noise), where the deviation's logarithm is
// clamped as a policy's is. There is one member, and all but `action` are fp32.
typedef struct {
    Tensor output;        // [1, rows, 2 * actions]: the means, then the deviations' logarithms
    Tensor noise, action; // [1, rows, actions]
    Tensor log_density;   // [1, rows, 1], of the action
} Gaussian;

// V = the critics' least or mean Q - temperature * log_density. All fp32. The rows may be part of a batch.
//
// With `values` absent, V is a loss instead: -share * the sum of V. The outputs are then replaced by its
// gradient, and it is added to `stats`.
typedef struct {
    Tensor outputs;         // [critics, rows, 1]
    Tensor log_density;     // [1, rows, 1]
    Tensor log_temperature; // [1, 1, 1]
    bool mean;
    Tensor values; // [1, rows, 1]
    float share;
    Tensor stats;
} SoftValue;

// The rest of that loss's way back, whose result replaces the Gaussian's output. It also writes the gradient
// of the temperature's own loss, share * temperature * the sum of (-log_density - target_entropy). All fp32.
typedef struct {
    Tensor actions;                           // [critics, rows, actions]: their gradient, from each critic
    Tensor log_temperature, dlog_temperature; // [1, 1, 1]
    float target_entropy, share;
    Tensor stats;
} GaussianGradient;

// One step of Adam (0.9, 0.999, 1e-8), and of the targets if there are any. All are [members, 1, size] but
// `gradient`, whose rows are added up.
typedef struct {
    Tensor value, gradient, mean, square, target;
    float learning_rate, tau;
    int64_t decay;                 // unless 0, the rate is divided by sqrt(1 + iteration / decay)
    int step, steps_per_iteration; // this is step number iteration * steps_per_iteration + step, from 0
} Adam;

// The same step for some of the columns.
static inline Adam adam_columns(Adam adam, int first, int count) {
    Tensor *parts[] = {&adam.value, &adam.gradient, &adam.mean, &adam.square, &adam.target};
    for (size_t i = 0; i < sizeof parts / sizeof parts[0]; i++)
        *parts[i] = tensor_cols(*parts[i], first, count);
    return adam;
}

typedef struct {
    // Waits until every lane has come this far, and makes what they wrote visible.
    void (*sync)(Lane *lane);

    // to = from, or 0 if that is absent.
    void (*copy)(Lane *lane, Tensor to, Tensor from);
    // to = scale * the sum of from's members.
    void (*sum)(Lane *lane, Tensor to, Tensor from, float scale);
    // to = from' + addend, if that is present. `to` has an fp32 form.
    void (*transpose)(Lane *lane, Tensor to, Tensor from, Tensor addend);
    // total += the sum of squares of x, for each member. `total` is [members, 1, 1].
    void (*add_squares)(Lane *lane, Tensor total, Tensor x);
    // out = a * b, member by member. To ACCUMULATE, `out` has an fp32 form.
    void (*product)(Lane *lane, Tensor out, Tensor a, Tensor b, int flags);

    void (*dense)(Lane *lane, const Dense *dense);
    void (*dense_backward)(Lane *lane, const Dense *dense, const DenseGradient *gradient);

    // y = softmax(scale * x), row by row. x is fp32, and is overwritten.
    void (*softmax)(Lane *lane, Tensor y, Tensor x, float scale);
    void (*softmax_backward)(Lane *lane, Tensor dx, Tensor dy, Tensor y, float scale);

    // action = tanh(raw); with noise, clamp(tanh(raw) + sigma * clamp(noise, -2, 2), -1, 1).
    void (*squash)(Lane *lane, Tensor action, Tensor raw, Tensor noise, float sigma);
    // Turns the gradient for tanh(raw) into the gradient for raw, in place.
    void (*squash_backward)(Lane *lane, Tensor gradient, Tensor raw);
    // The actor's loss is weight * mean |score| * mean raw^2 - mean score, with mean |score| held fixed. This
    // adds the first part's gradient to `draw`, and the loss to `stats`.
    void (*saturation)(Lane *lane, Tensor draw, Tensor raw, Tensor scores, float weight, Tensor stats);

    // A critic's output as scores. If `slope` is not 0, the output is replaced by slope * d score / d output.
    void (*score)(Lane *lane, Tensor scores, Tensor output, float slope);
    void (*td_loss)(Lane *lane, const TdLoss *loss);
    // The mean Huber loss of `predicted` against `changes`, once each column of those is divided by
    // sqrt(its mean square + CHANGE_EPSILON). `predicted` is replaced by weight * the gradient. All fp32.
    void (*dynamics_loss)(Lane *lane, Tensor predicted, Tensor changes, float weight, Tensor stats);

    void (*gaussian)(Lane *lane, const Gaussian *gaussian);
    void (*soft_value)(Lane *lane, const SoftValue *value);
    void (*gaussian_backward)(Lane *lane, const Gaussian *gaussian, const GaussianGradient *gradient);

    void (*adam)(Lane *lane, const Adam *adam);

    void (*sample)(Lane *lane, const Sample *sample);
    // Standard normal draws, decided by the key, the iteration and first_member + the member. Packed fp32.
    void (*normal)(Lane *lane, Tensor out, uint64_t key, int first_member);
    // Copies different members of `from`, in their order. The key and the iteration decide which.
    void (*subset)(Lane *lane, Tensor to, Tensor from, uint64_t key);
} Ops;

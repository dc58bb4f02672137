// Policies: running them, and their file.
#include "common/policy_file.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

static Policy *random_policy(uint64_t *seed, PolicyContext *context) {
    Policy shape = {.members = pick(seed, 1, 3), .noise = 0.3, .noise_correlation = 0.5};
    shape.gaussian = pick(seed, 0, 1);
    shape.layer_count = pick(seed, 1, 4);
    int width = pick(seed, 1, 40);
    *context = (PolicyContext){
        .task.name = "a \"task\"", .description.control_period = 0.02, .action_repeat = 2, .frames = 1000};
    description_add_field(&context->description, "state", width, false);
    description_add_field(&context->description, "secret", 2, true);
    for (int i = 0; i < shape.layer_count; i++) {
        PolicyLayer *layer = &shape.layers[i];
        *layer = (PolicyLayer){.inputs = width, .norm = (Norm)pick(seed, NORM_NONE, NORM_RMS)};
        layer->activation = (Activation)pick(seed, ACTIVATION_NONE, ACTIVATION_TANH);
        layer->outputs = width = pick(seed, 1, 150);
    }
    for (int i = 0; i < width; i++) description_add_action(&context->description, "motor", 0.1, 2);
    Policy *policy = policy_new(&shape);
    for (size_t i = 0; i < policy->value_count; i++) policy->values[i] = pick_real(seed) / 4;
    return policy;
}

// `offsets`, unless it is nullptr, joins the bias.
static void plain_layer(const PolicyLayer *layer, int member, const double *offsets, double *x) {
    double y[150];
    double squares = 0;
    for (int o = 0; o < layer->outputs; o++) {
        y[o] = layer->bias[member * layer->outputs + o] + (offsets ? offsets[o] : 0);
        for (int i = 0; i < layer->inputs; i++)
            y[o] += x[i] * layer->weight[(member * layer->inputs + i) * layer->outputs + o];
        squares += y[o] * y[o] / layer->outputs;
    }
    for (int o = 0; o < layer->outputs; o++) {
        x[o] = layer->norm == NORM_RMS ? y[o] / sqrt(squares + 1e-5) : y[o];
        if (layer->activation == ACTIVATION_RELU) x[o] = fmax(x[o], 0);
        if (layer->activation == ACTIVATION_TANH) x[o] = tanh(x[o]);
    }
}

// The last member's action for normalised inputs. `draws` is nullptr for the noise-free one.
static void plain_act(const Policy *policy, const double inputs[150], const float *draws, double x[150]) {
    const int member = policy->members - 1;
    const PolicyLayer *last = &policy->layers[policy->layer_count - 1];
    const bool inside = draws && policy->gaussian;
    memcpy(x, inputs, 150 * sizeof *x);
    for (const PolicyLayer *layer = policy->layers; layer < last; layer++)
        plain_layer(layer, member, nullptr, x);
    double offsets[150];
    memcpy(offsets, x, sizeof offsets);
    if (inside) plain_layer(&policy->log_deviation, member, nullptr, offsets);
    for (int i = 0; inside && i < last->outputs; i++)
        offsets[i] = exp(fmin(fmax(offsets[i], -20), 2)) * draws[i];
    plain_layer(last, member, inside ? offsets : nullptr, x);
    for (int i = 0; draws && !inside && i < last->outputs; i++)
        x[i] = fmin(fmax(x[i] + policy->noise * draws[i], -1), 1);
}

TEST(a_policy_of_any_shape_survives_its_file_and_acts_as_its_layers_say) {
    for (uint64_t trial = 0; trial < 100; trial++) {
        uint64_t seed = trial;
        PolicyContext context;
        PolicyContext read;
        Error error;
        Policy *original = random_policy(&seed, &context);
        const Bytes bytes = policy_encode(original, &context);
        Policy *policy = policy_decode(bytes, &read, &error);
        assert_non_null(policy);
        assert_true(description_equal(&context.description, &read.description));
        assert_string_equal(read.task.name, context.task.name);

        float observation[40];
        float action[150];
        double x[150] = {0};
        for (int i = 0; i < original->layers[0].inputs; i++) {
            observation[i] = 10 * pick_real(&seed);
            x[i] = (observation[i] - original->mean[i]) * original->scale[i];
        }
        double expected[150];
        policy_act(policy, policy->members - 1, observation, action);
        plain_act(original, x, nullptr, expected);
        for (int i = 0; i < read.description.action_count; i++) assert_near(action[i], expected[i], 1e-4);

        float draws[150] = {0};
        for (int i = 0; i < read.description.action_count; i++) draws[i] = pick_real(&seed);
        policy_explore(policy, policy->members - 1, observation, draws, action);
        plain_act(original, x, draws, expected);
        for (int i = 0; i < read.description.action_count; i++) assert_near(action[i], expected[i], 1e-4);

        free(bytes.data);
        policy_destroy(&original);
        policy_destroy(&policy);
        description_clear(&context.description);
        description_clear(&read.description);
    }
}

TEST(a_damaged_file_is_refused_or_means_the_same) {
    uint64_t seed = 7;
    PolicyContext context;
    Policy *original = random_policy(&seed, &context);
    const Bytes whole = policy_encode(original, &context);
    const int header = (int)(whole.size - original->value_count * sizeof(float));
    for (int trial = 0; trial < 3000; trial++) {
        const size_t size =
            trial % 10 ? whole.size : (size_t)pick(&seed, 0, trial % 20 ? (int)whole.size - 1 : 20);
        unsigned char *bytes = memory_copy(whole.data, size);
        const int place = pick(&seed, 0, trial % 3 ? header : (int)whole.size - 1);
        if (size == whole.size) bytes[place] ^= 1U << pick(&seed, 0, 7);

        PolicyContext read;
        Error error = {0};
        Policy *policy = policy_decode((Bytes){bytes, size}, &read, &error);
        if (policy) {
            const Bytes again = policy_encode(policy, &read);
            assert_memory_equal(again.data, whole.data, whole.size);
            free(again.data);
        }
        assert_int_equal(error.status, policy ? STATUS_OK : STATUS_BAD_INPUT);
        policy_destroy(&policy);
        description_clear(&read.description);
        free(bytes);
    }
    free(whole.data);
    policy_destroy(&original);
    description_clear(&context.description);
}

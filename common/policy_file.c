#include "common/policy_file.h"

#include "common/file.h"
#include "common/numbers.h"
#include "common/safetensors.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

// Format 2 adds the Gaussian's layer. A policy without one is still written as 1, which every fac reads.
#define PLAIN_FORMAT "1"
#define GAUSSIAN_FORMAT "2"
enum { MAX_TENSORS = 2 + 2 * (MAX_POLICY_LAYERS + 1), CHECKSUM_SIZE = 17 };

static const char *const norm_names[] = {[NORM_NONE] = "none", [NORM_RMS] = "rms"};
static const char *const activation_names[] = {
    [ACTIVATION_NONE] = "none", [ACTIVATION_RELU] = "relu", [ACTIVATION_TANH] = "tanh"};

static int list_layer(const PolicyLayer *layer, int members, const char *name, StoredTensor tensors[2]) {
    tensors[0] = (StoredTensor){"", layer->weight, {members, layer->inputs, layer->outputs}, 3, DTYPE_F32};
    tensors[1] = (StoredTensor){"", layer->bias, {members, layer->outputs}, 2, DTYPE_F32};
    snprintf(tensors[0].name, sizeof tensors->name, "%s.weight", name);
    snprintf(tensors[1].name, sizeof tensors->name, "%s.bias", name);
    return 2;
}

// A policy's tensors, in the order of its buffer.
static int list_tensors(const Policy *policy, StoredTensor tensors[MAX_TENSORS]) {
    const int inputs = policy->layers[0].inputs;
    int count = 0;
    tensors[count++] = (StoredTensor){"normaliser.mean", policy->mean, {inputs}, 1, DTYPE_F32};
    tensors[count++] = (StoredTensor){"normaliser.scale", policy->scale, {inputs}, 1, DTYPE_F32};
    for (int i = 0; i < policy->layer_count; i++) {
        char name[24];
        snprintf(name, sizeof name, "layers.%d", i);
        count += list_layer(&policy->layers[i], policy->members, name, tensors + count);
    }
    if (policy->gaussian)
        count += list_layer(&policy->log_deviation, policy->members, "log_deviation", tensors + count);
    return count;
}

static void checksum(const Policy *policy, const char *about, char text[CHECKSUM_SIZE]) {
    const uint64_t hash = XXH3_64bits_withSeed(policy->values, policy->value_count * sizeof(float),
                                               XXH3_64bits(about, strlen(about)));
    snprintf(text, CHECKSUM_SIZE, "%016" PRIx64, hash);
}

json_t *task_options_to_json(const TaskSpec *task) {
    json_t *options = json_object();
    for (int i = 0; i < task->option_count; i++)
        json_object_set_new(options, task->options[i].key, json_string(task->options[i].value));
    return options;
}

bool task_options_from_json(TaskSpec *task, json_t *options, Error *error) {
    const char *key = nullptr;
    json_t *value = nullptr;
    json_object_foreach(options, key, value) {
        if (!json_is_string(value)) return refuse(error, "the task option '%s' is not text", key);
        if (!task_spec_set_option(task, key, json_string_value(value), error)) return false;
    }
    return true;
}

static char *about_to_text(const Policy *policy, const PolicyContext *context) {
    json_t *options = task_options_to_json(&context->task);
    json_t *layers = json_array();
    for (int i = 0; i < policy->layer_count; i++) {
        const PolicyLayer *layer = &policy->layers[i];
        json_array_append_new(layers, json_pack("{si ss ss}", "outputs", layer->outputs, "norm",
                                                norm_names[layer->norm], "activation",
                                                activation_names[layer->activation]));
    }
    json_t *about =
        json_pack("{ss so so si sI si si so sf sf sf}", "task", context->task.name, "task_options", options,
                  "description", description_to_json(&context->description), "action_repeat",
                  context->action_repeat, "frames", (json_int_t)context->frames, "members", policy->members,
                  "best_member", context->best_member, "layers", layers, "noise", policy->noise,
                  "noise_correlation", policy->noise_correlation, "noise_variety", policy->noise_variety);
    char *text = json_dumps(about, JSON_COMPACT);
    json_decref(about);
    return text;
}

Bytes policy_encode(const Policy *policy, const PolicyContext *context) {
    char *about = about_to_text(policy, context);
    char sum[CHECKSUM_SIZE];
    checksum(policy, about, sum);
    json_t *metadata =
        json_pack("{ss ss ss}", "fac_format", policy->gaussian ? GAUSSIAN_FORMAT : PLAIN_FORMAT, "policy",
                  about, "checksum", sum);
    free(about);
    StoredTensor tensors[MAX_TENSORS];
    return safetensors_encode(tensors, (size_t)list_tensors(policy, tensors), metadata);
}

static bool damaged(const char *what, Error *error) {
    return refuse(error, "not a whole fac policy: %s", what);
}

static int find_name(const char *const *names, int count, const char *name) {
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0) return i;
    return -1;
}

static bool read_layers(json_t *layers, const Description *description, Policy *shape, Error *error) {
    if (json_array_size(layers) < 1 || json_array_size(layers) > MAX_POLICY_LAYERS)
        return damaged("too few or too many layers", error);
    shape->layer_count = (int)json_array_size(layers);
    int width = description->policy_observation_size;
    for (int i = 0; i < shape->layer_count; i++) {
        int outputs = 0;
        const char *norm_name = "";
        const char *activation_name = "";
        json_unpack(json_array_get(layers, (size_t)i), "{si ss ss}", "outputs", &outputs, "norm", &norm_name,
                    "activation", &activation_name);
        const int norm = find_name(norm_names, COUNT(norm_names), norm_name);
        const int activation = find_name(activation_names, COUNT(activation_names), activation_name);
        if (outputs < 1 || outputs > MAX_POLICY_WIDTH || norm < 0 || activation < 0)
            return damaged("a layer of an unknown kind or size", error);
        shape->layers[i] =
            (PolicyLayer){width, outputs, (Norm)norm, (Activation)activation, nullptr, nullptr};
        width = outputs;
    }
    return width == description->action_count || damaged("its last layer does not fit its actions", error);
}

static bool read_about(json_t *about, Policy *shape, PolicyContext *context, Error *error) {
    const char *task = nullptr;
    json_t *options = nullptr;
    json_t *description = nullptr;
    json_t *layers = nullptr;
    json_int_t frames = 0;
    if (json_unpack(about, "{ss so so si sI si si so sF sF s?F}", "task", &task, "task_options", &options,
                    "description", &description, "action_repeat", &context->action_repeat, "frames", &frames,
                    "members", &shape->members, "best_member", &context->best_member, "layers", &layers,
                    "noise", &shape->noise, "noise_correlation", &shape->noise_correlation, "noise_variety",
                    &shape->noise_variety) ||
        shape->members > MAX_MEMBERS || context->best_member < 0 || context->best_member >= shape->members ||
        context->action_repeat < 1 || fabs(shape->noise_correlation) >= 1 ||
        fabs(shape->noise_variety) > setting_find("noise_variety")->high)
        return damaged("its metadata is malformed", error);
    context->frames = frames;
    return task_options_from_json(&context->task, options, error) &&
           task_spec_set_name(&context->task, task, error) &&
           description_from_json(&context->description, description, error) &&
           read_layers(layers, &context->description, shape, error);
}

// Other writers of safetensors may order the tensors differently.
static bool read_tensors(const Safetensors *file, Policy *policy, Error *error) {
    StoredTensor tensors[MAX_TENSORS];
    const int count = list_tensors(policy, tensors);
    for (int i = 0; i < count; i++) {
        const void *data = safetensors_find(file, &tensors[i]);
        if (!data)
            return refuse(error, "not a whole fac policy: %s is missing or misshapen", tensors[i].name);
        memcpy(tensors[i].values, data, stored_tensor_bytes(&tensors[i]));
    }
    return true;
}

static bool read_policy(const Safetensors *file, Policy **policy, PolicyContext *context, Error *error) {
    const char *format = nullptr;
    const char *about_text = nullptr;
    const char *stored_sum = nullptr;
    json_t *metadata = file->metadata;
    if (json_unpack(metadata, "{ss}", "fac_format", &format)) return damaged("it has no fac metadata", error);
    Policy shape = {.gaussian = strcmp(format, GAUSSIAN_FORMAT) == 0};
    if (!shape.gaussian && strcmp(format, PLAIN_FORMAT) != 0)
        return refuse(error,
                      "this policy has format %s, and this fac reads formats " PLAIN_FORMAT
                      " and " GAUSSIAN_FORMAT,
                      format);
    if (json_unpack(metadata, "{ss ss}", "policy", &about_text, "checksum", &stored_sum))
        return damaged("its metadata is incomplete", error);

    json_t *about = json_loads(about_text, 0, nullptr);
    const bool described = read_about(about, &shape, context, error);
    json_decref(about);
    if (!described) return false;
    if (policy_value_count(&shape) * sizeof(float) != file->data.size)
        return damaged("it has the wrong length", error);

    *policy = policy_new(&shape);
    if (!read_tensors(file, *policy, error)) return false;
    char sum[CHECKSUM_SIZE];
    checksum(*policy, about_text, sum);
    if (strcmp(sum, stored_sum) != 0) return damaged("its checksum does not match", error);
    return all_finite((*policy)->values, (*policy)->value_count) || damaged("a weight is not finite", error);
}

Policy *policy_decode(Bytes bytes, PolicyContext *context, Error *error) {
    *context = (PolicyContext){0};
    Safetensors file;
    Policy *policy = nullptr;
    if (safetensors_open(&file, bytes) ? !read_policy(&file, &policy, context, error)
                                       : !damaged("it has no safetensors header", error)) {
        policy_destroy(&policy);
        description_clear(&context->description);
    }
    json_decref(file.header);
    return policy;
}

Policy *policy_load(const char *given, PolicyContext *context, Error *error) {
    char path[PATH_MAX];
    Bytes bytes;
    if (!file_or_inside(path, given, POLICY_FILE_NAME, error) ||
        !file_read(path, MAX_POLICY_BYTES, &bytes, error))
        return nullptr;
    Policy *policy = policy_decode(bytes, context, error);
    if (!policy) error_prefix(error, "%s", path);
    free(bytes.data);
    return policy;
}

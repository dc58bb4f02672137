#include "common/policy_file.h"

#include "common/file.h"
#include "common/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#define FORMAT_VERSION "1"
enum { MAX_HEADER_BYTES = 4 << 20, MAX_TENSORS = 2 + 2 * MAX_POLICY_LAYERS, CHECKSUM_SIZE = 17 };

static const char *const norm_names[] = {[NORM_NONE] = "none", [NORM_RMS] = "rms"};
static const char *const activation_names[] = {
    [ACTIVATION_NONE] = "none", [ACTIVATION_RELU] = "relu", [ACTIVATION_TANH] = "tanh"};

typedef struct {
    char name[32];
    float *values;
    int rank;
    int shape[3];
} NamedArray;

// A policy's tensors, in the order of its buffer.
static int list_tensors(const Policy *policy, NamedArray tensors[MAX_TENSORS]) {
    int count = 0;
    tensors[count++] = (NamedArray){"normaliser.mean", policy->mean, 1, {policy->layers[0].inputs}};
    tensors[count++] = (NamedArray){"normaliser.scale", policy->scale, 1, {policy->layers[0].inputs}};
    for (int i = 0; i < policy->layer_count; i++) {
        const PolicyLayer *layer = &policy->layers[i];
        tensors[count] = (NamedArray){"", layer->weight, 3, {policy->members, layer->inputs, layer->outputs}};
        snprintf(tensors[count++].name, sizeof tensors->name, "layers.%d.weight", i);
        tensors[count] = (NamedArray){"", layer->bias, 2, {policy->members, layer->outputs}};
        snprintf(tensors[count++].name, sizeof tensors->name, "layers.%d.bias", i);
    }
    return count;
}

static size_t tensor_bytes(const NamedArray *tensor) {
    size_t bytes = sizeof(float);
    for (int i = 0; i < tensor->rank; i++) bytes *= (size_t)tensor->shape[i];
    return bytes;
}

static json_t *tensor_entry(const NamedArray *tensor, size_t start) {
    const size_t end = start + tensor_bytes(tensor);
    json_t *shape = json_array();
    for (int i = 0; i < tensor->rank; i++) json_array_append_new(shape, json_integer(tensor->shape[i]));
    return json_pack("{ss so s[II]}", "dtype", "F32", "shape", shape, "data_offsets", (json_int_t)start,
                     (json_int_t)end);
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
    const char *key = NULL;
    json_t *value = NULL;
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
    json_t *about = json_pack("{ss so so si sI si si so sf sf}", "task", context->task.name, "task_options",
                              options, "description", description_to_json(&context->description),
                              "action_repeat", context->action_repeat, "frames", (json_int_t)context->frames,
                              "members", policy->members, "best_member", context->best_member, "layers",
                              layers, "noise", policy->noise, "noise_correlation", policy->noise_correlation);
    char *text = json_dumps(about, JSON_COMPACT);
    json_decref(about);
    return text;
}

Bytes policy_encode(const Policy *policy, const PolicyContext *context) {
    char *about = about_to_text(policy, context);
    char sum[CHECKSUM_SIZE];
    checksum(policy, about, sum);
    json_t *header = json_pack("{s{ss ss ss}}", "__metadata__", "fac_format", FORMAT_VERSION, "policy", about,
                               "checksum", sum);
    free(about);
    NamedArray tensors[MAX_TENSORS];
    const int count = list_tensors(policy, tensors);
    for (int i = 0; i < count; i++) {
        const size_t start = (size_t)(tensors[i].values - policy->values) * sizeof(float);
        json_object_set_new(header, tensors[i].name, tensor_entry(&tensors[i], start));
    }

    // The header's length, the header padded with spaces, the data.
    const size_t text_size = json_dumpb(header, NULL, 0, JSON_COMPACT);
    const uint64_t header_size = (uint64_t)round_up((int64_t)text_size, 8);
    const size_t data_size = policy->value_count * sizeof(float);
    const size_t size = sizeof header_size + header_size + data_size;
    char *bytes = memory_new(size, 1);
    memcpy(bytes, &header_size, sizeof header_size);
    memset(bytes + sizeof header_size, ' ', header_size);
    json_dumpb(header, bytes + sizeof header_size, text_size, JSON_COMPACT);
    memcpy(bytes + size - data_size, policy->values, data_size);
    json_decref(header);
    return (Bytes){bytes, size};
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
        shape->layers[i] = (PolicyLayer){width, outputs, (Norm)norm, (Activation)activation, NULL, NULL};
        width = outputs;
    }
    return width == description->action_count || damaged("its last layer does not fit its actions", error);
}

static bool read_about(json_t *about, Policy *shape, PolicyContext *context, Error *error) {
    const char *task = NULL;
    json_t *options = NULL;
    json_t *description = NULL;
    json_t *layers = NULL;
    json_int_t frames = 0;
    if (json_unpack(about, "{ss so so si sI si si so sF sF}", "task", &task, "task_options", &options,
                    "description", &description, "action_repeat", &context->action_repeat, "frames", &frames,
                    "members", &shape->members, "best_member", &context->best_member, "layers", &layers,
                    "noise", &shape->noise, "noise_correlation", &shape->noise_correlation) ||
        shape->members > MAX_MEMBERS || context->best_member < 0 || context->best_member >= shape->members ||
        context->action_repeat < 1 || fabs(shape->noise_correlation) >= 1)
        return damaged("its metadata is malformed", error);
    context->frames = frames;
    return task_options_from_json(&context->task, options, error) &&
           task_spec_set_name(&context->task, task, error) &&
           description_from_json(&context->description, description, error) &&
           read_layers(layers, &context->description, shape, error);
}

// Other writers of safetensors may order the tensors differently.
static bool read_tensors(json_t *header, Bytes data, Policy *policy, Error *error) {
    NamedArray tensors[MAX_TENSORS];
    const int count = list_tensors(policy, tensors);
    for (int i = 0; i < count; i++) {
        json_t *entry = json_object_get(header, tensors[i].name);
        const size_t start =
            (size_t)json_integer_value(json_array_get(json_object_get(entry, "data_offsets"), 0));
        json_t *expected = tensor_entry(&tensors[i], start);
        const bool fits = json_equal(entry, expected) && start <= data.size - tensor_bytes(&tensors[i]);
        json_decref(expected);
        if (!fits)
            return refuse(error, "not a whole fac policy: %s is missing or misshapen", tensors[i].name);
        memcpy(tensors[i].values, (const char *)data.data + start, tensor_bytes(&tensors[i]));
    }
    return true;
}

static bool read_policy(json_t *header, Bytes data, Policy **policy, PolicyContext *context, Error *error) {
    const char *format = NULL;
    const char *about_text = NULL;
    const char *stored_sum = NULL;
    json_t *metadata = json_object_get(header, "__metadata__");
    if (json_unpack(metadata, "{ss}", "fac_format", &format)) return damaged("it has no fac metadata", error);
    if (strcmp(format, FORMAT_VERSION) != 0)
        return refuse(error, "this policy has format %s, and this fac reads format " FORMAT_VERSION, format);
    if (json_unpack(metadata, "{ss ss}", "policy", &about_text, "checksum", &stored_sum))
        return damaged("its metadata is incomplete", error);

    Policy shape = {0};
    json_t *about = json_loads(about_text, 0, NULL);
    const bool described = read_about(about, &shape, context, error);
    json_decref(about);
    if (!described) return false;
    if (policy_value_count(&shape) * sizeof(float) != data.size)
        return damaged("it has the wrong length", error);

    *policy = policy_new(&shape);
    if (!read_tensors(header, data, *policy, error)) return false;
    char sum[CHECKSUM_SIZE];
    checksum(*policy, about_text, sum);
    if (strcmp(sum, stored_sum) != 0) return damaged("its checksum does not match", error);
    return all_finite((*policy)->values, (*policy)->value_count) || damaged("a weight is not finite", error);
}

Policy *policy_decode(Bytes bytes, PolicyContext *context, Error *error) {
    *context = (PolicyContext){0};
    uint64_t header_size = UINT64_MAX;
    if (bytes.size >= sizeof header_size) memcpy(&header_size, bytes.data, sizeof header_size);
    if (header_size > MAX_HEADER_BYTES || header_size > bytes.size - sizeof header_size) {
        damaged("it has no safetensors header", error);
        return NULL;
    }
    char *text = (char *)bytes.data + sizeof header_size;
    const Bytes data = {text + header_size, bytes.size - sizeof header_size - header_size};
    json_t *header = json_loadb(text, header_size, 0, NULL);
    Policy *policy = NULL;
    if (!read_policy(header, data, &policy, context, error)) {
        policy_destroy(&policy);
        description_clear(&context->description);
    }
    json_decref(header);
    return policy;
}

Policy *policy_load(const char *path, PolicyContext *context, Error *error) {
    char inside[PATH_MAX];
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        if (!file_join(inside, path, POLICY_FILE_NAME, error)) return NULL;
        path = inside;
    }
    Bytes bytes;
    if (!file_read(path, MAX_POLICY_BYTES, &bytes, error)) return NULL;
    Policy *policy = policy_decode(bytes, context, error);
    if (!policy) error_prefix(error, "%s", path);
    free(bytes.data);
    return policy;
}

#include "learner/storage/state.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define FORMAT_KEY "fac_checkpoint"
#define FORMAT_VERSION "1"

struct State {
    StoredTensor *tensors; // when saving; it owns their values
    size_t count, room;

    Bytes bytes; // when restoring
    Safetensors file;
    char rejected[sizeof((StoredTensor){0}).name];
};

State *state_new(void) {
    return memory_new(1, sizeof(State));
}

void state_destroy(State **state) {
    State *self = *state;
    if (!self) return;
    for (size_t i = 0; i < self->count; i++) free(self->tensors[i].values);
    free(self->tensors);
    free(self->bytes.data);
    json_decref(self->file.header);
    free(self);
    *state = nullptr;
}

// The last tensor is the XXH3 of all the bytes before it, in every format.
Bytes state_encode(State *state) {
    uint64_t sum = 0;
    state_keep(state, "checksum", DTYPE_U8, &sum, sizeof sum);
    const Bytes bytes =
        safetensors_encode(state->tensors, state->count, json_pack("{ss}", FORMAT_KEY, FORMAT_VERSION));
    sum = XXH3_64bits(bytes.data, bytes.size - sizeof sum);
    memcpy((char *)bytes.data + bytes.size - sizeof sum, &sum, sizeof sum);
    return bytes;
}

static bool open_bytes(State *state, Error *error) {
    const Bytes bytes = state->bytes;
    uint64_t sum = 0;
    if (bytes.size < sizeof sum) return fail(error, "it is cut short");
    memcpy(&sum, (const char *)bytes.data + bytes.size - sizeof sum, sizeof sum);
    if (sum != XXH3_64bits(bytes.data, bytes.size - sizeof sum))
        return fail(error, "its checksum does not match");
    const char *format = nullptr;
    if (!safetensors_open(&state->file, bytes) ||
        json_unpack(state->file.metadata, "{ss}", FORMAT_KEY, &format))
        return fail(error, "it is not a checkpoint");
    return strcmp(format, FORMAT_VERSION) == 0 ||
           refuse(error, "it has format %s, and this fac reads format " FORMAT_VERSION, format);
}

State *state_decode(Bytes bytes, Error *error) {
    State *state = state_new();
    state->bytes = bytes;
    if (!open_bytes(state, error)) state_destroy(&state);
    return state;
}

bool state_restoring(const State *state) {
    return state->bytes.data != nullptr;
}

void state_reject(State *state, const char *name) {
    if (!*state->rejected) snprintf(state->rejected, sizeof state->rejected, "%s", name);
}

bool state_check(const State *state, Error *error) {
    return !*state->rejected ||
           refuse(error, "the checkpoint's '%s' is missing or does not fit", state->rejected);
}

static const void *find(State *state, const StoredTensor *like) {
    const void *data = safetensors_find(&state->file, like);
    if (!data) state_reject(state, like->name);
    return data;
}

void state_keep_tensor(State *state, StoredTensor tensor) {
    const size_t size = stored_tensor_bytes(&tensor);
    if (state_restoring(state)) {
        const void *data = find(state, &tensor);
        if (data && size > 0) memcpy(tensor.values, data, size);
        return;
    }
    tensor.values = memory_copy(size > 0 ? tensor.values : "", size);
    state->tensors = memory_reserve(state->tensors, &state->room, state->count + 1, sizeof tensor);
    state->tensors[state->count++] = tensor;
}

static StoredTensor vector(const char *name, Dtype dtype, void *values, size_t count) {
    StoredTensor tensor = {.values = values, .rank = 1, .shape = {(int64_t)count}, .dtype = dtype};
    snprintf(tensor.name, sizeof tensor.name, "%s", name);
    return tensor;
}

void state_keep(State *state, const char *name, Dtype dtype, void *values, size_t count) {
    state_keep_tensor(state, vector(name, dtype, values, count));
}

void state_keep_count(State *state, const char *name, int64_t *count, int64_t low, int64_t high) {
    state_keep(state, name, DTYPE_I64, count, 1);
    if (!state_restoring(state) || (*count >= low && *count <= high)) return;
    state_reject(state, name);
    *count = low;
}

size_t state_length(const State *state, const char *name) {
    return (size_t)safetensors_length(&state->file, name);
}

size_t state_size(const State *state) {
    return state->bytes.size;
}

void state_keep_bytes(State *state, const char *name, Bytes *bytes) {
    if (!state_restoring(state)) {
        state_keep(state, name, DTYPE_U8, bytes->data, bytes->size);
        return;
    }
    const StoredTensor like = vector(name, DTYPE_U8, nullptr, state_length(state, name));
    const void *data = find(state, &like);
    *bytes = data ? (Bytes){(void *)data, stored_tensor_bytes(&like)} : (Bytes){state->bytes.data, 0};
}

void state_keep_json(State *state, const char *name, json_t **json) {
    if (!state_restoring(state)) {
        char *text = json_dumps(*json, JSON_COMPACT);
        state_keep(state, name, DTYPE_U8, text, strlen(text));
        free(text);
        return;
    }
    Bytes bytes = {0};
    state_keep_bytes(state, name, &bytes);
    json_decref(*json);
    *json = json_loadb(bytes.data, bytes.size, 0, nullptr);
    if (!*json) state_reject(state, name);
}

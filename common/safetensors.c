#include "common/safetensors.h"

#include "common/numbers.h"

#include <string.h>

enum { MAX_HEADER_BYTES = 16 << 20 };

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [DTYPE_F32] = {"F32", 4}, [DTYPE_F64] = {"F64", 8}, [DTYPE_I64] = {"I64", 8}, [DTYPE_U8] = {"U8", 1}};

size_t stored_tensor_bytes(const StoredTensor *tensor) {
    size_t bytes = dtypes[tensor->dtype].size;
    for (int i = 0; i < tensor->rank; i++) bytes *= (size_t)tensor->shape[i];
    return bytes;
}

static json_t *entry_of(const StoredTensor *tensor, size_t start) {
    const size_t end = start + stored_tensor_bytes(tensor);
    json_t *shape = json_array();
    for (int i = 0; i < tensor->rank; i++) json_array_append_new(shape, json_integer(tensor->shape[i]));
    return json_pack("{ss so s[II]}", "dtype", dtypes[tensor->dtype].name, "shape", shape, "data_offsets",
                     (json_int_t)start, (json_int_t)end);
}

// The header's length, the header padded with spaces, the data.
Bytes safetensors_encode(const StoredTensor *tensors, size_t count, json_t *metadata) {
    json_t *header = json_pack("{so}", "__metadata__", metadata);
    size_t data_size = 0;
    for (size_t i = 0; i < count; data_size += stored_tensor_bytes(&tensors[i++]))
        json_object_set_new(header, tensors[i].name, entry_of(&tensors[i], data_size));

    const size_t text_size = json_dumpb(header, nullptr, 0, JSON_COMPACT);
    const uint64_t header_size = (uint64_t)round_up((int64_t)text_size, 8);
    const size_t size = sizeof header_size + header_size + data_size;
    char *bytes = memory_new(size, 1);
    char *at = mempcpy(bytes, &header_size, sizeof header_size);
    json_dumpb(header, memset(at, ' ', header_size), text_size, JSON_COMPACT);
    at += header_size;
    for (size_t i = 0; i < count; i++) at = mempcpy(at, tensors[i].values, stored_tensor_bytes(&tensors[i]));
    json_decref(header);
    return (Bytes){bytes, size};
}

bool safetensors_open(Safetensors *file, Bytes bytes) {
    uint64_t header_size = UINT64_MAX;
    *file = (Safetensors){0};
    if (bytes.size >= sizeof header_size) memcpy(&header_size, bytes.data, sizeof header_size);
    if (header_size > MAX_HEADER_BYTES || header_size > bytes.size - sizeof header_size) return false;
    char *text = (char *)bytes.data + sizeof header_size;
    file->header = json_loadb(text, header_size, 0, nullptr);
    file->metadata = json_object_get(file->header, "__metadata__");
    file->data = (Bytes){text + header_size, bytes.size - sizeof header_size - header_size};
    return true;
}

static int64_t first_of(const Safetensors *file, const char *name, const char *key) {
    return json_integer_value(json_array_get(json_object_get(json_object_get(file->header, name), key), 0));
}

int64_t safetensors_length(const Safetensors *file, const char *name) {
    const int64_t length = first_of(file, name, "shape");
    return length > 0 && (size_t)length <= file->data.size ? length : 0;
}

const void *safetensors_find(const Safetensors *file, const StoredTensor *like) {
    const size_t start = (size_t)first_of(file, like->name, "data_offsets");
    if (start > file->data.size || stored_tensor_bytes(like) > file->data.size - start) return nullptr;
    json_t *expected = entry_of(like, start);
    const bool fits = json_equal(json_object_get(file->header, like->name), expected);
    json_decref(expected);
    return fits ? (const char *)file->data.data + start : nullptr;
}

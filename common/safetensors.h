// The safetensors container, which holds policies and checkpoints.
#pragma once

#include "common/memory.h"

#include <jansson.h>
#include <stdint.h>

typedef enum { DTYPE_F32, DTYPE_F64, DTYPE_I64, DTYPE_U8 } Dtype;

typedef struct {
    char name[96];
    void *values;
    int64_t shape[3];
    int rank;
    Dtype dtype;
} StoredTensor;

size_t stored_tensor_bytes(const StoredTensor *tensor);

// The tensors' data lie in the order given. It takes `metadata` over, and the caller frees the result.
Bytes safetensors_encode(const StoredTensor *tensors, size_t count, json_t *metadata);

typedef struct {
    json_t *header; // owned; nullptr if it is not JSON
    json_t *metadata;
    Bytes data;
} Safetensors;

// False if the bytes have no header. The result points into them.
bool safetensors_open(Safetensors *file, Bytes bytes);

// The first dimension of a tensor, or 0.
int64_t safetensors_length(const Safetensors *file, const char *name);

// The data of the tensor with this name, type and shape, at any alignment; or nullptr.
const void *safetensors_find(const Safetensors *file, const StoredTensor *like);

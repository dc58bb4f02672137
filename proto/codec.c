#include "proto/codec.h"

#include <stdlib.h>

static void *allocate_within(void *budget, size_t size) {
    size_t *left = budget;
    if (size > *left) return NULL;
    *left -= size;
    return malloc(size);
}

static void release(void *budget, void *memory) {
    (void)budget;
    free(memory);
}

Fac__Message *message_decode(Bytes bytes) {
    // Small messages are mostly structure, and large ones mostly floats.
    size_t budget = 2 * bytes.size + (64 << 20);
    ProtobufCAllocator allocator = {allocate_within, release, &budget};
    return fac__message__unpack(&allocator, bytes.size, bytes.data);
}

void message_destroy(Fac__Message **message) {
    if (*message)
        fac__message__free_unpacked(*message, &(ProtobufCAllocator){allocate_within, release, NULL});
    *message = NULL;
}

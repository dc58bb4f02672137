#include "proto/codec.h"

#include "common/numbers.h"

#include <stdlib.h>

static void *allocate_within(void *budget, size_t size) {
    size_t *left = budget;
    if (size > *left) return nullptr;
    *left -= size;
    return malloc(size);
}

static void release(void *, void *memory) {
    free(memory);
}

Fac__Message *message_decode(Bytes bytes) {
    // Structure takes up to 32 times its bytes, though no round within the limits has more of it than
    // twice MAX_ACTOR_MESSAGE. Floats take their own size.
    const int64_t size = (int64_t)bytes.size;
    size_t budget = (size_t)(size + min_of(32 * size, 2 * (int64_t)MAX_ACTOR_MESSAGE) + (4 << 20));
    ProtobufCAllocator allocator = {allocate_within, release, &budget};
    return fac__message__unpack(&allocator, bytes.size, bytes.data);
}

void message_destroy(Fac__Message **message) {
    if (*message)
        fac__message__free_unpacked(*message, &(ProtobufCAllocator){allocate_within, release, nullptr});
    *message = nullptr;
}

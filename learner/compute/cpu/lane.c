#include "learner/compute/cpu/lane.h"

#include <stdlib.h>

void *lane_scratch(Lane *lane, ScratchKind kind, size_t bytes) {
    Bytes *scratch = &lane->scratch[kind];
    if (scratch->data && bytes <= scratch->size) return scratch->data;
    free(scratch->data);
    scratch->size = (bytes / 64 + 1) * 64;
    scratch->data = aligned_alloc(64, scratch->size);
    if (!scratch->data) lane->failure = "out of memory; lower batch, or the widths";
    return scratch->data;
}

Tensor lane_matrix(Lane *lane, ScratchKind kind, int rows, int cols, bool half) {
    void *memory =
        lane_scratch(lane, kind, (size_t)rows * (size_t)cols * (half ? sizeof(uint16_t) : sizeof(float)));
    if (!memory) return NO_TENSOR;
    return (Tensor){half ? nullptr : memory, half ? memory : nullptr, 1, rows, cols, 0, cols};
}

// A device: its memory, its lanes and its table of operations.
#pragma once

#include "common/config.h"
#include "learner/compute/ops.h"

// What each lane does in an iteration. It must ask for the same operations every time: a back end may call
// it once and replay them, unless it also uploads or downloads.
typedef void LaneBody(void *context, Lane *lane, int index);

typedef struct Compute Compute;
struct Compute {
    const Ops *ops;
    int lanes;
    bool bf16;        // products take bf16 operands
    bool overlapping; // a lane's operations run side by side, unless one writes memory that the other uses
    int row_multiple; // its products are fastest on rows that are padded to this; oneDNN wants no padding
    char summary[96];

    // Zeroed memory, aligned to 64 bytes, that lasts as long as the device. `what` is for the message.
    void *(*allocate)(Compute *compute, size_t bytes, const char *what, Error *error);
    void (*upload)(Compute *compute, void *device, const void *host, size_t bytes);
    void (*download)(Compute *compute, void *host, const void *device, size_t bytes);
    // Runs `body` on every lane. Runs and transfers take effect in their order, but perhaps after returning.
    bool (*run)(Compute *compute, LaneBody *body, void *context, int64_t iteration, Error *error);
    // Waits for them all. Until it has succeeded, nothing that was downloaded can be trusted.
    bool (*finish)(Compute *compute, Error *error);
    void (*destroy)(Compute *compute);
};

// Opens the device that `config` asks for, and writes back what it chose for device, precision, isa and
// threads.
Compute *compute_new(Config *config, Error *error);
void compute_destroy(Compute **compute);

// Copy a tensor from and to packed floats on the host.
void compute_write(Compute *compute, Tensor tensor, const float *values);
void compute_read(Compute *compute, Tensor tensor, float *values);

// What the fuzzers share. Each runs in a folder of its own that holds "run", a copy of tests/formats/2.
#pragma once

#include "learner/run.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    Config config;
    Plan plan;
    Checkpoint checkpoint;
} StoredRun;

// The stored run, as it was at the first call.
const StoredRun *fuzz_stored_run(void);

void fuzz_write(const char *path, Bytes bytes);

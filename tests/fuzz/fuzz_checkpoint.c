// Any bytes, with their checksum put right, as the checkpoint that a whole run is restored from.
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Folder *folder;
    static Server *server;
    static Progress progress;
    const StoredRun *stored = fuzz_stored_run();
    Error error;
    if (!folder) {
        Keys keys;
        keys_generate(&keys, &error);
        snprintf(keys.listen, sizeof keys.listen, "127.0.0.1:0");
        folder = folder_new("run", true, &error);
        server = server_new(&stored->config, &keys, &progress, &error);
    }
    const Bytes bytes = {memory_copy(data, size), size};
    if (size >= sizeof(uint64_t))
        memcpy((char *)bytes.data + size - sizeof(uint64_t),
               &(uint64_t){XXH3_64bits(data, size - sizeof(uint64_t))}, sizeof(uint64_t));

    Checkpoint checkpoint = {.state = state_decode(bytes, &error), .logged = stored->checkpoint.logged};
    Config config = stored->config;
    if (!checkpoint.state || !checkpoint_restore(&checkpoint, &config, &error)) {
        checkpoint_clear(&checkpoint);
        return 0;
    }
    Compute *compute = compute_new(&config, &error);
    Run *run = run_new((RunSetting){.config = &config,
                                    .plan = &stored->plan,
                                    .compute = compute,
                                    .server = server,
                                    .folder = folder,
                                    .progress = &progress},
                       checkpoint, &error);
    run_destroy(&run);
    compute_destroy(&compute);
    return 0;
}

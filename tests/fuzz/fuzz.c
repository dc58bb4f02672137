#include "tests/fuzz/fuzz.h"

#include "common/config_file.h"

#include <stdlib.h>

const StoredRun *fuzz_stored_run(void) {
    static StoredRun run;
    Error error;
    if (run.checkpoint.state) return &run;
    if (!config_file_load(&run.config, "run/" CONFIG_FILE_NAME, nullptr, &error) ||
        !checkpoint_find(&run.checkpoint, "run", &run.config, &error))
        abort();
    run.plan = plan_new(&run.config);
    return &run;
}

void fuzz_write(const char *path, Bytes bytes) {
    FILE *file = fopen(path, "wbe");
    if (!file || fwrite(bytes.data, 1, bytes.size, file) != bytes.size || fclose(file) != 0) abort();
}

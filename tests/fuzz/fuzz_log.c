// Any bytes as a file of the log, read into replay. Checksums that are even are put right first.
#include "learner/experience.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static void mend_checksums(Bytes file, int64_t id) {
    char *at = file.data;
    RecordHead head;
    for (int64_t round = -1; file.size >= sizeof head; round++) {
        memcpy(&head, at, sizeof head);
        if (head.size > file.size - sizeof head) return;
        if (head.checksum % 2 == 0)
            head.checksum = journal_checksum((Bytes){at + sizeof head, head.size}, round < 0 ? 0 : id, round);
        at = (char *)mempcpy(at, &head, sizeof head) + head.size;
        file.size -= sizeof head + head.size;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Experience *experience;
    const StoredRun *run = fuzz_stored_run();
    Error error;
    if (!experience) {
        Config config = run->config;
        experience = experience_new(&config, &run->checkpoint.task, compute_new(&config, &error), &error);
    }
    const Bytes file = {memory_copy(data, size), size};
    mend_checksums(file, run->checkpoint.id);
    char path[PATH_MAX];
    fuzz_write(series_path(path, "run", JOURNAL_SERIES, 0), file);
    free(file.data);

    const JournalOf of = {"run", run->checkpoint.id, &run->plan, &run->checkpoint.task};
    JournalReader *reader = journal_reader_new(of, (int64_t)(size % 2), &error);
    for (Round *round; journal_read(reader, &round, &error) && round; round_destroy(&round))
        experience_add(experience, round);
    journal_reader_destroy(&reader);
    return 0;
}

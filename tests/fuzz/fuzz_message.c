// Any bytes from a peer, decoded and then checked as each kind of message is.
#include "tests/fuzz/fuzz.h"

static void take_segments(const Fac__Segments *list) {
    const StoredRun *run = fuzz_stored_run();
    Ledger *ledger = ledger_new(&run->plan, &run->checkpoint.task);
    for (size_t i = 0; i < list->n_segments; i++) {
        const Fac__Segment *segment = list->segments[i];
        const bool expected = segment->stream >= 0 && segment->stream < run->plan.streams &&
                              segment->round >= 0 && segment->round < run->plan.rounds;
        if (expected && ledger_check(ledger, segment, &(Error){0})) ledger_advance(ledger, segment);
    }
    ledger_destroy(&ledger);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Fac__Message *message = message_decode((Bytes){(void *)data, size});
    if (message && message->body_case == FAC__MESSAGE__BODY_SEGMENTS) take_segments(message->segments);
    if (message && message->body_case == FAC__MESSAGE__BODY_READY) {
        Description task = {0};
        json_t *json = json_loads(message->ready->description, 0, nullptr);
        description_from_json(&task, json, &(Error){0});
        description_clear(&task);
        json_decref(json);
    }
    message_destroy(&message);
    return 0;
}

// Messages into and out of bytes.
#pragma once

#include "common/memory.h"

#include <fac.pb-c.h>

enum {
    PROTOCOL_VERSION = 3,
    MAX_ACTOR_MESSAGE = 256 << 20,
    MAX_LEARNER_MESSAGE = 1 << 30,
    BUNDLE_PART_BYTES = 1 << 20,
};

// Each side sends a heartbeat this often, and gives a connection up after so many beats of silence.
// Heartbeats queue behind a large message, so an actor whose connections keep ending before any work is done
// asks for more.
#define HEARTBEAT_SECONDS 0.5
enum { SILENT_BEATS = 8, MAX_SILENT_BEATS = 1024 };

// A pointer to a Message, for example MESSAGE(HELLO, hello, &hello). It lasts to the end of the block.
#define MESSAGE(CASE, field, body)                                                                           \
    (&(Fac__Message){.base = PROTOBUF_C_MESSAGE_INIT(&fac__message__descriptor),                             \
                     .body_case = FAC__MESSAGE__BODY_##CASE,                                                 \
                     .field = (body)})

// nullptr if the bytes are malformed, or would take far more memory than they do themselves.
Fac__Message *message_decode(Bytes bytes);
void message_destroy(Fac__Message **message);

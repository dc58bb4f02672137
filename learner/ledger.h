// Where each stream stands. It checks that a segment continues its stream, and keeps what another actor
// needs to take an open episode over.
#pragma once

#include "common/description.h"
#include "learner/plan.h"
#include "proto/codec.h"

typedef struct Ledger Ledger;

// It keeps both pointers.
Ledger *ledger_new(const Plan *plan, const Description *task);
void ledger_destroy(Ledger **ledger);

// Checks a segment that the scheduler expects and, if it is sound, moves its stream on.
bool ledger_accept(Ledger *ledger, const Fac__Segment *segment, Error *error);

// Its arrays are the ledger's own, until the stream's next segment.
Fac__Position ledger_position(const Ledger *ledger, int stream, bool moved);

// Where each stream stands after the last whole round. It checks that a segment continues its stream, and
// keeps what another actor needs to take an open episode over.
#pragma once

#include "learner/plan.h"
#include "learner/round.h"
#include "learner/storage/state.h"

typedef struct Ledger Ledger;

// It keeps both pointers.
Ledger *ledger_new(const Plan *plan, const Description *task);
void ledger_destroy(Ledger **ledger);
void ledger_keep(Ledger *ledger, State *state);

// Whether a segment of the next round is sound. Its stream exists.
bool ledger_check(const Ledger *ledger, const Fac__Segment *segment, Error *error);
// Moves a stream on by a segment that was checked.
void ledger_advance(Ledger *ledger, const Fac__Segment *segment);

// A segment may have so many episodes cut.
enum { MAX_CUTS = 8 };

typedef enum { STRIKE_NOTED, STRIKE_CUT, STRIKE_HOPELESS } Strike;

// The stream's next segment crashed its environment at that step of that episode, or was rejected (an episode
// of -1). After MAX_STRIKES, that episode is to be cut there.
Strike ledger_strike(Ledger *ledger, int stream, int64_t episode, int64_t step);

// Its arrays are the ledger's own, until the stream moves on.
Fac__Position ledger_position(const Ledger *ledger, int stream, bool moved);

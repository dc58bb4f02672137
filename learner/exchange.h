// A run's dealings with its actors: the scheduler's orders go out as messages, and what comes back is checked
// and gathered into rounds.
#pragma once

#include "learner/broadcast.h"
#include "learner/ledger.h"
#include "learner/progress.h"

typedef struct Exchange Exchange;

// What it uses and does not own.
typedef struct {
    const Plan *plan;
    const Description *task;
    Scheduler *scheduler;
    Ledger *ledger;
    Broadcast *broadcast;
    Server *server;
    Progress *progress;
} ExchangeParts;

// It refuses a plan whose rounds could be too large to send.
Exchange *exchange_new(ExchangeParts parts, Error *error);
void exchange_destroy(Exchange **exchange);

// These fail, with the reason, if the actor is at fault.
bool exchange_join(Exchange *exchange, int actor, const Description *task, Error *error);
// It may take the message over, and leave nullptr.
bool exchange_receive(Exchange *exchange, int actor, Fac__Message **message, double now, Error *error);

void exchange_leave(Exchange *exchange, int actor);

// The round that has become whole, for the caller to own; or nullptr.
Round *exchange_take_round(Exchange *exchange);

// Hands out the work that is due. It fails if a segment can never be played.
bool exchange_deal(Exchange *exchange, double now, Error *error);

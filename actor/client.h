// An actor's connection to its learner. It greets, keeps up the heartbeat even during a slow step, and starts
// a new connection when the old one has gone quiet or been forgotten. It reads the ticket again each time,
// since a resumed learner may be somewhere else.
#pragma once

#include "proto/transport.h"

typedef struct Client Client;

// It keeps both pointers. `address` replaces the ticket's unless it is nullptr. `patience` is how many
// seconds to wait: for the ticket to appear, and then for any word from the learner.
Client *client_new(const char *ticket_path, const char *address, double patience, Error *error);
// It waits a moment for what is still being sent.
void client_destroy(Client **client);

// `*message` is the next one for the actor itself, or nullptr if none came; it waits briefly if `idle`. Each
// new connection starts with a Welcome, which voids the jobs before it.
bool client_receive(Client *client, bool idle, Fac__Message **message, Error *error);
void client_send(Client *client, const Fac__Message *message);

// Whether client_receive failed only because the learner had finished, or had stopped and did not come back.
bool client_run_is_over(const Client *client);

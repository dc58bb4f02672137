// The learner's connections: the greeting, heartbeats and farewells. An actor is known by a number below
// MAX_ACTORS from its greeting until it is lost.
#pragma once

#include "common/config.h"
#include "proto/transport.h"

typedef struct Server Server;

// It listens on HOST:PORT with new keys, and fills in the ticket for them. It keeps `config`.
Server *server_new(const Config *config, const char *address, Ticket *ticket, Error *error);
void server_destroy(Server **server);

// As listener_wait.
void server_wait(Server *server, int descriptor, double seconds);

typedef struct {
    int actor;
    Fac__Message *message; // the caller's to destroy; NULL if the actor is lost
    const char *reason;    // why it is lost; valid until the next call
} ServerEvent;

// False when nothing more has happened.
bool server_next(Server *server, ServerEvent *event);

// If it cannot be sent, the actor is lost.
void server_send(Server *server, int actor, const Fac__Message *message);

// Tells the actor why, and loses it.
void server_refuse(Server *server, int actor, const char *reason);

// Says farewell to every actor, and from now on to any that comes. `failure` is NULL if the run ended well.
void server_close(Server *server, const char *failure);

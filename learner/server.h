// The learner's connections: the greeting, heartbeats and farewells. An actor is known by a number below
// MAX_ACTORS from its greeting until it is lost.
#pragma once

#include "learner/progress.h"
#include "proto/transport.h"

typedef struct Server Server;

// As listener_new. It keeps `config`, and `progress` to answer `fac status` from.
Server *server_new(const Config *config, Keys *keys, const Progress *progress, Error *error);
void server_destroy(Server **server);

// From now on, actors' messages may be so much larger than a description.
void server_allow(Server *server, size_t bytes);

// As listener_wait.
void server_wait(Server *server, int descriptor, double seconds);

typedef struct {
    int actor;
    Fac__Message *message; // the caller's to destroy; nullptr if the actor is lost
    const char *reason;    // why it is lost; valid until the next call
} ServerEvent;

// False when nothing more has happened.
bool server_next(Server *server, ServerEvent *event);

// If it cannot be sent, the actor is lost.
void server_send(Server *server, int actor, const Fac__Message *message);

// Tells the actor why, and loses it.
void server_refuse(Server *server, int actor, const char *reason);

// Says farewell to every actor, and from now on to any that comes.
void server_close(Server *server, Fac__Farewell__Kind kind, const char *reason);

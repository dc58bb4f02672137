// ZeroMQ sockets that carry Messages, always under CURVE. Nothing here blocks but the waits.
#pragma once

#include "proto/codec.h"
#include "proto/ticket.h"

// ZeroMQ's name for a connection. It says nothing of who is at the other end.
typedef struct {
    unsigned char bytes[255];
    size_t size;
} Route;

// The learner's end. Only holders of the ticket's keys complete a connection.
typedef struct Listener Listener;

// Binds `keys->listen`, and puts the address at which actors reach it into the ticket. For port 0 it prefers
// the port that the ticket had.
Listener *listener_new(Keys *keys, Error *error);
// It waits a moment for what is still being sent.
void listener_destroy(Listener **listener);
// Until a message may have come, `descriptor` is readable (unless it is -1), or the time is up.
void listener_wait(Listener *listener, int descriptor, double seconds);
// False if nothing has come. A message that is malformed, or whose `*size` is over `limit`, is nullptr.
bool listener_receive(Listener *listener, size_t limit, Route *from, Fac__Message **message, size_t *size);
// False if the connection is gone, or has stopped taking messages.
bool listener_send(Listener *listener, const Route *to, const Fac__Message *message);

// An actor's end. It connects in the background, and queues what is sent until then.
typedef struct Link Link;

Link *link_new(const Ticket *ticket, Error *error);
void link_destroy(Link **link, bool flush);
// False if nothing has come within `seconds`. A malformed message is nullptr.
bool link_receive(Link *link, double seconds, Fac__Message **message);
bool link_send(Link *link, const Fac__Message *message);
// Whether whoever is at the address has turned the ticket's keys away.
bool link_denied(Link *link);

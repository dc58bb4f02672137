// What both ends of the transport do with a ZeroMQ socket.
#pragma once

#include "proto/codec.h"

enum { FLUSH_MILLISECONDS = 1000 };

bool socket_set_int(void *socket, int option, int value);
bool socket_set_key(void *socket, int option, const char *key);

// A socket that refuses frames above `max_bytes`, and drops its queue when closed. nullptr sets errno.
void *socket_new(void *context, int type, int64_t max_bytes);

// Receives a frame without waiting, and returns its whole size or -1. What does not fit is dropped.
int socket_receive(void *socket, void *buffer, size_t size);
// Drops the rest of a message that has more frames, and says whether there was any.
bool socket_skip_rest(void *socket);

bool socket_send_message(void *socket, const Fac__Message *message);
// False if nothing has come. A message that is malformed, or whose `*size` is over `limit`, is nullptr.
bool socket_receive_message(void *socket, size_t limit, Fac__Message **message, size_t *size);

void context_destroy(void *context);

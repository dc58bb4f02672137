#include "proto/frames.h"
#include "proto/transport.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

struct Listener {
    void *context;
    void *router;
    void *door; // answers ZeroMQ's authentication requests (ZAP, RFC 27)
    uint8_t admitted_key[32];
};

static bool resolve(const char *host, struct in_addr *address, Error *error) {
    struct addrinfo *found = nullptr;
    const int code = getaddrinfo(strcmp(host, "*") == 0 ? "0.0.0.0" : host, nullptr,
                                 &(struct addrinfo){.ai_family = AF_INET}, &found);
    if (code != 0) return refuse(error, "cannot listen on '%s': %s", host, gai_strerror(code));
    *address = ((const struct sockaddr_in *)found->ai_addr)->sin_addr;
    freeaddrinfo(found);
    return true;
}

static bool bind_port(Listener *listener, struct in_addr ip, int port) {
    char digits[INET_ADDRSTRLEN];
    char endpoint[64];
    snprintf(endpoint, sizeof endpoint, "tcp://%s:%d", inet_ntop(AF_INET, &ip, digits, sizeof digits), port);
    return zmq_bind(listener->router, endpoint) == 0;
}

static bool bind_to(Listener *listener, const char *address, Ticket *ticket, Error *error) {
    char host[ADDRESS_SIZE];
    int last_port = 0;
    int port = 0;
    struct in_addr ip;
    address_parse(ticket->address, host, &last_port, &(Error){0});
    if (!address_parse(address, host, &port, error) || !resolve(host, &ip, error)) return false;
    if (!(port == 0 && bind_port(listener, ip, last_port)) && !bind_port(listener, ip, port))
        return fail(error, "cannot listen on %s: %s%s", address, zmq_strerror(errno),
                    errno == EADDRINUSE ? "; choose another port, or port 0 for any free one" : "");

    // Actors elsewhere cannot connect to "every interface".
    if (ip.s_addr == htonl(INADDR_ANY)) gethostname(host, sizeof host);
    char endpoint[64];
    zmq_getsockopt(listener->router, ZMQ_LAST_ENDPOINT, endpoint, &(size_t){sizeof endpoint});
    snprintf(ticket->address, sizeof ticket->address, "%.255s%.8s", host, strrchr(endpoint, ':'));
    return true;
}

// The door is open before the port is: without it, CURVE admits whoever knows the learner's public key.
static bool open_sockets(Listener *listener, const char *secret_key, Error *error) {
    // Keep-alives free the descriptors of actors that vanished without closing their connections.
    enum { BACKLOG = 4096, KEEPALIVE_SECONDS = 20 };
    listener->context = zmq_ctx_new();
    listener->door = socket_new(listener->context, ZMQ_REP, -1);
    listener->router = socket_new(listener->context, ZMQ_ROUTER, MAX_ACTOR_MESSAGE);
    void *router = listener->router;
    return (listener->door && router && zmq_bind(listener->door, "inproc://zeromq.zap.01") == 0 &&
            zmq_setsockopt(router, ZMQ_ZAP_DOMAIN, "fac", 3) == 0 &&
            socket_set_int(router, ZMQ_CURVE_SERVER, 1) &&
            socket_set_key(router, ZMQ_CURVE_SECRETKEY, secret_key) &&
            socket_set_int(router, ZMQ_ROUTER_MANDATORY, 1) && socket_set_int(router, ZMQ_BACKLOG, BACKLOG) &&
            socket_set_int(router, ZMQ_TCP_KEEPALIVE, 1) &&
            socket_set_int(router, ZMQ_TCP_KEEPALIVE_IDLE, KEEPALIVE_SECONDS) &&
            socket_set_int(router, ZMQ_TCP_KEEPALIVE_INTVL, KEEPALIVE_SECONDS) &&
            socket_set_int(router, ZMQ_LINGER, FLUSH_MILLISECONDS)) ||
           fail(error, "cannot open a CURVE socket: %s", zmq_strerror(errno));
}

Listener *listener_new(Keys *keys, Error *error) {
    Listener *listener = memory_new(1, sizeof *listener);
    zmq_z85_decode(listener->admitted_key, keys->ticket.public_key);
    if (!open_sockets(listener, keys->secret, error) ||
        !bind_to(listener, keys->listen, &keys->ticket, error))
        listener_destroy(&listener);
    return listener;
}

void listener_destroy(Listener **listener) {
    Listener *self = *listener;
    if (!self) return;
    if (self->router) zmq_close(self->router);
    if (self->door) zmq_close(self->door);
    context_destroy(self->context);
    free(self);
    *listener = nullptr;
}

static void answer_door(Listener *listener) {
    enum { VERSION, REQUEST, DOMAIN, ADDRESS, IDENTITY, MECHANISM, KEY, PARTS };
    uint8_t parts[PARTS][256];
    int sizes[PARTS];
    while ((sizes[VERSION] = socket_receive(listener->door, parts[VERSION], sizeof *parts)) >= 0) {
        for (int i = REQUEST; i < PARTS; i++)
            sizes[i] = socket_receive(listener->door, parts[i], sizeof *parts);
        socket_skip_rest(listener->door);
        const bool admitted = sizes[KEY] == sizeof listener->admitted_key &&
                              memcmp(parts[KEY], listener->admitted_key, sizeof listener->admitted_key) == 0;
        zmq_send(listener->door, "1.0", 3, ZMQ_SNDMORE);
        zmq_send(listener->door, parts[REQUEST], (size_t)sizes[REQUEST], ZMQ_SNDMORE);
        zmq_send(listener->door, admitted ? "200" : "400", 3, ZMQ_SNDMORE);
        zmq_send(listener->door, "", 0, ZMQ_SNDMORE); // status text
        zmq_send(listener->door, "", 0, ZMQ_SNDMORE); // user
        zmq_send(listener->door, "", 0, 0);           // metadata
    }
}

void listener_wait(Listener *listener, int descriptor, double seconds) {
    zmq_pollitem_t items[] = {{.socket = listener->door, .events = ZMQ_POLLIN},
                              {.socket = listener->router, .events = ZMQ_POLLIN},
                              {.fd = descriptor, .events = ZMQ_POLLIN}};
    if (zmq_poll(items, descriptor < 0 ? 2 : 3, (long)(seconds * 1000)) > 0 && items[0].revents)
        answer_door(listener);
}

bool listener_receive(Listener *listener, size_t limit, Route *from, Fac__Message **message, size_t *size) {
    const int got = socket_receive(listener->router, from->bytes, sizeof from->bytes);
    from->size = (size_t)got;
    return got >= 0 && socket_receive_message(listener->router, limit, message, size);
}

bool listener_send(Listener *listener, const Route *to, const Fac__Message *message) {
    int sent = 0;
    while ((sent = zmq_send(listener->router, to->bytes, to->size, ZMQ_SNDMORE | ZMQ_DONTWAIT)) < 0 &&
           errno == EINTR) {
    }
    return sent >= 0 && socket_send_message(listener->router, message);
}

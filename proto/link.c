#include "proto/frames.h"
#include "proto/transport.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <zmq.h>

#define MONITOR "inproc://monitor"

struct Link {
    void *context;
    void *dealer;
    void *monitor; // hears of failed handshakes
};

static bool connect_to(Link *link, const Ticket *ticket, Error *error) {
    enum { FAILURES = ZMQ_EVENT_HANDSHAKE_FAILED_AUTH | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL };
    char endpoint[ADDRESS_SIZE + 8];
    snprintf(endpoint, sizeof endpoint, "tcp://%s", ticket->address);
    link->context = zmq_ctx_new();
    link->dealer = socket_new(link->context, ZMQ_DEALER, MAX_LEARNER_MESSAGE);
    link->monitor = socket_new(link->context, ZMQ_PAIR, -1);
    return (link->dealer && link->monitor && zmq_socket_monitor(link->dealer, MONITOR, FAILURES) == 0 &&
            zmq_connect(link->monitor, MONITOR) == 0 &&
            socket_set_key(link->dealer, ZMQ_CURVE_SERVERKEY, ticket->learner_key) &&
            socket_set_key(link->dealer, ZMQ_CURVE_PUBLICKEY, ticket->public_key) &&
            socket_set_key(link->dealer, ZMQ_CURVE_SECRETKEY, ticket->secret_key) &&
            zmq_connect(link->dealer, endpoint) == 0) ||
           fail(error, "cannot connect to %s: %s", ticket->address, zmq_strerror(errno));
}

Link *link_new(const Ticket *ticket, Error *error) {
    Link *link = memory_new(1, sizeof *link);
    if (!connect_to(link, ticket, error)) link_destroy(&link, false);
    return link;
}

void link_destroy(Link **link, bool flush) {
    Link *self = *link;
    if (!self) return;
    if (self->dealer) {
        zmq_socket_monitor(self->dealer, nullptr, 0);
        socket_set_int(self->dealer, ZMQ_LINGER, flush ? FLUSH_MILLISECONDS : 0);
        zmq_close(self->dealer);
    }
    if (self->monitor) zmq_close(self->monitor);
    context_destroy(self->context);
    free(self);
    *link = nullptr;
}

bool link_receive(Link *link, double seconds, Fac__Message **message) {
    if (seconds > 0)
        zmq_poll(&(zmq_pollitem_t){.socket = link->dealer, .events = ZMQ_POLLIN}, 1, (long)(seconds * 1000));
    return socket_receive_message(link->dealer, MAX_LEARNER_MESSAGE, message, &(size_t){0});
}

bool link_send(Link *link, const Fac__Message *message) {
    return socket_send_message(link->dealer, message);
}

bool link_denied(Link *link) {
    return socket_receive(link->monitor, nullptr, 0) >= 0;
}

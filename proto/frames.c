#include "proto/frames.h"

#include <errno.h>
#include <string.h>
#include <zmq.h>

bool socket_set_int(void *socket, int option, int value) {
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

bool socket_set_key(void *socket, int option, const char *key) {
    return zmq_setsockopt(socket, option, key, strlen(key) + 1) == 0;
}

void *socket_new(void *context, int type, int64_t max_bytes) {
    void *socket = zmq_socket(context, type);
    if (!socket) return nullptr;
    socket_set_int(socket, ZMQ_LINGER, 0);
    zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &max_bytes, sizeof max_bytes);
    return socket;
}

int socket_receive(void *socket, void *buffer, size_t size) {
    int got = 0;
    while ((got = zmq_recv(socket, buffer, size, ZMQ_DONTWAIT)) < 0 && errno == EINTR) {
    }
    return got;
}

bool socket_skip_rest(void *socket) {
    for (bool any = false;; any = true) {
        int more = 0;
        zmq_getsockopt(socket, ZMQ_RCVMORE, &more, &(size_t){sizeof more});
        if (!more || socket_receive(socket, nullptr, 0) < 0) return any;
    }
}

bool socket_send_message(void *socket, const Fac__Message *message) {
    zmq_msg_t frame;
    if (zmq_msg_init_size(&frame, fac__message__get_packed_size(message)) != 0) return false;
    fac__message__pack(message, zmq_msg_data(&frame));
    int sent = 0;
    while ((sent = zmq_msg_send(&frame, socket, ZMQ_DONTWAIT)) < 0 && errno == EINTR) {
    }
    zmq_msg_close(&frame);
    return sent >= 0;
}

bool socket_receive_message(void *socket, size_t limit, Fac__Message **message, size_t *size) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    int got = 0;
    while ((got = zmq_msg_recv(&frame, socket, ZMQ_DONTWAIT)) < 0 && errno == EINTR) {
    }
    *message = nullptr;
    *size = zmq_msg_size(&frame);
    if (got >= 0 && !socket_skip_rest(socket) && *size <= limit)
        *message = message_decode((Bytes){zmq_msg_data(&frame), *size});
    zmq_msg_close(&frame);
    return got >= 0;
}

void context_destroy(void *context) {
    while (context && zmq_ctx_term(context) != 0 && errno == EINTR) {
    }
}

#include "proto/ticket.h"

#include "common/file.h"
#include "common/text.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <zmq.h>

enum { FORMAT_VERSION = 1, MAX_TICKET_BYTES = 1 << 16 };

bool ticket_generate(Ticket *ticket, char learner_secret[KEY_SIZE], Error *error) {
    *ticket = (Ticket){0};
    char unused[KEY_SIZE];
    if (zmq_curve_keypair(ticket->learner_key, learner_secret) != 0 ||
        zmq_curve_keypair(ticket->public_key, ticket->secret_key) != 0 ||
        zmq_curve_keypair(ticket->run, unused) != 0)
        return fail(error, "cannot make CURVE keys: %s", zmq_strerror(errno));
    return true;
}

bool ticket_save(const Ticket *ticket, const char *path, Error *error) {
    json_t *json = json_pack("{si ss ss ss ss ss}", "format", FORMAT_VERSION, "address", ticket->address,
                             "run", ticket->run, "learner_key", ticket->learner_key, "public_key",
                             ticket->public_key, "secret_key", ticket->secret_key);
    char text[2 * sizeof *ticket];
    size_t size = json_dumpb(json, text, sizeof text - 1, JSON_INDENT(2));
    json_decref(json);
    if (size == 0 || size >= sizeof text) return fail(error, "cannot write a ticket for %s", ticket->address);
    text[size++] = '\n';
    return file_replace(path, (Bytes){text, size}, 0600, error);
}

static bool read_text(const json_t *json, const char *name, char *out, size_t size) {
    const char *text = json_string_value(json_object_get(json, name));
    return text && (size_t)snprintf(out, size, "%s", text) < size;
}

static bool read_key(const json_t *json, const char *name, char key[KEY_SIZE]) {
    uint8_t binary[32];
    return read_text(json, name, key, KEY_SIZE) && strlen(key) == KEY_SIZE - 1 && zmq_z85_decode(binary, key);
}

bool ticket_load(Ticket *ticket, const char *path, Error *error) {
    json_t *json = file_read_json(path, MAX_TICKET_BYTES, 0, error);
    if (!json) return false;
    const bool ok = json_integer_value(json_object_get(json, "format")) == FORMAT_VERSION &&
                    read_text(json, "address", ticket->address, sizeof ticket->address) &&
                    read_text(json, "run", ticket->run, sizeof ticket->run) &&
                    read_key(json, "learner_key", ticket->learner_key) &&
                    read_key(json, "public_key", ticket->public_key) &&
                    read_key(json, "secret_key", ticket->secret_key);
    json_decref(json);
    return ok ||
           refuse(error, "%s is not a ticket of format %d; copy the file 'ticket' from the learner's folder",
                  path, FORMAT_VERSION);
}

bool address_parse(const char *address, char host[ADDRESS_SIZE], int *port, Error *error) {
    const char *colon = strchr(address, ':');
    if (!colon || colon == address || strchr(colon + 1, ':') || strlen(address) >= ADDRESS_SIZE)
        return refuse(error, "'%s' is not HOST:PORT, with a host name or an IPv4 address", address);
    snprintf(host, ADDRESS_SIZE, "%.*s", (int)(colon - address), address);
    int64_t number = 0;
    if (!text_to_integer("the port", colon + 1, 0, 65535, &number, error)) return false;
    *port = (int)number;
    return true;
}

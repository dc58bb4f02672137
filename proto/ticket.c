#include "proto/ticket.h"

#include "common/file.h"
#include "common/text.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <zmq.h>

enum { FORMAT_VERSION = 1, MAX_TICKET_BYTES = 1 << 16 };

bool keys_generate(Keys *keys, Error *error) {
    *keys = (Keys){0};
    Ticket *ticket = &keys->ticket;
    char unused[KEY_SIZE];
    if (zmq_curve_keypair(ticket->learner_key, keys->secret) != 0 ||
        zmq_curve_keypair(ticket->public_key, ticket->secret_key) != 0 ||
        zmq_curve_keypair(ticket->run, unused) != 0)
        return fail(error, "cannot make CURVE keys: %s", zmq_strerror(errno));
    return true;
}

static bool save(const json_t *json, const char *folder, const char *name, Error *error) {
    char path[PATH_MAX];
    char text[2 * sizeof(Keys)];
    size_t size = json_dumpb(json, text, sizeof text - 1, JSON_INDENT(2));
    if (size == 0 || size >= sizeof text) return fail(error, "cannot write a ticket for that address");
    text[size++] = '\n';
    return file_join(path, folder, name, error) && file_replace(path, (Bytes){text, size}, 0600, error);
}

// The learner's file is the ticket and two more fields. It goes first, so no ticket is ever without it.
bool keys_save(const Keys *keys, const char *folder, Error *error) {
    const Ticket *t = &keys->ticket;
    json_t *ticket =
        json_pack("{si ss ss ss ss ss}", "format", FORMAT_VERSION, "address", t->address, "run", t->run,
                  "learner_key", t->learner_key, "public_key", t->public_key, "secret_key", t->secret_key);
    if (t->finished) json_object_set_new(ticket, "finished", json_true());
    json_t *whole = json_copy(ticket);
    json_object_update_new(whole,
                           json_pack("{ss ss}", "learner_secret", keys->secret, "listen", keys->listen));
    const bool ok =
        save(whole, folder, KEYS_FILE_NAME, error) && save(ticket, folder, TICKET_FILE_NAME, error);
    json_decref(whole);
    json_decref(ticket);
    return ok;
}

static bool read_text(const json_t *json, const char *name, char *out, size_t size) {
    const char *text = json_string_value(json_object_get(json, name));
    return text && (size_t)snprintf(out, size, "%s", text) < size;
}

static bool read_key(const json_t *json, const char *name, char key[KEY_SIZE]) {
    uint8_t binary[32];
    return read_text(json, name, key, KEY_SIZE) && strlen(key) == KEY_SIZE - 1 && zmq_z85_decode(binary, key);
}

static bool read_ticket(const json_t *json, Ticket *ticket) {
    ticket->finished = json_is_true(json_object_get(json, "finished"));
    return json_integer_value(json_object_get(json, "format")) == FORMAT_VERSION &&
           read_text(json, "address", ticket->address, sizeof ticket->address) &&
           read_text(json, "run", ticket->run, sizeof ticket->run) &&
           read_key(json, "learner_key", ticket->learner_key) &&
           read_key(json, "public_key", ticket->public_key) &&
           read_key(json, "secret_key", ticket->secret_key);
}

bool ticket_load(Ticket *ticket, const char *path, const char *address, Error *error) {
    json_t *json = file_read_json(path, MAX_TICKET_BYTES, 0, error);
    if (!json) return false;
    const bool ok = read_ticket(json, ticket);
    json_decref(json);
    if (!ok)
        return refuse(error,
                      "%s is not a ticket of format %d; copy the file 'ticket' from the learner's folder",
                      path, FORMAT_VERSION);
    if (address) snprintf(ticket->address, ADDRESS_SIZE, "%s", address);
    if (!*ticket->address) return refuse(error, "%s has no address; give the learner's with --connect", path);
    char host[ADDRESS_SIZE];
    return address_parse(ticket->address, host, &(int){0}, error);
}

bool keys_load(Keys *keys, const char *folder, Error *error) {
    char path[PATH_MAX];
    char derived[KEY_SIZE];
    json_t *json = file_join(path, folder, KEYS_FILE_NAME, error)
                       ? file_read_json(path, MAX_TICKET_BYTES, 0, error)
                       : nullptr;
    if (!json) return false;
    const bool ok = read_ticket(json, &keys->ticket) && read_key(json, "learner_secret", keys->secret) &&
                    read_text(json, "listen", keys->listen, sizeof keys->listen) &&
                    zmq_curve_public(derived, keys->secret) == 0 &&
                    strcmp(derived, keys->ticket.learner_key) == 0;
    json_decref(json);
    return ok || refuse(error, "%s is not a learner's keys of format %d; `fac keygen` makes them", path,
                        FORMAT_VERSION);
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

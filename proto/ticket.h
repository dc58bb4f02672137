// A ticket is all that an actor needs: where the learner is, and the CURVE keys that admit it.
#pragma once

#include "common/error.h"

enum { KEY_SIZE = 41, ADDRESS_SIZE = 272 }; // a key is 40 characters of Z85

typedef struct {
    char address[ADDRESS_SIZE]; // HOST:PORT
    char run[KEY_SIZE];
    char learner_key[KEY_SIZE];
    char public_key[KEY_SIZE], secret_key[KEY_SIZE]; // the actors'
} Ticket;

// New keys and a new run id, with no address yet. The learner's secret key is in no ticket.
bool ticket_generate(Ticket *ticket, char learner_secret[KEY_SIZE], Error *error);

// With mode 0600.
bool ticket_save(const Ticket *ticket, const char *path, Error *error);
bool ticket_load(Ticket *ticket, const char *path, Error *error);

// Splits HOST:PORT. Port 0 stands for any free one.
bool address_parse(const char *address, char host[ADDRESS_SIZE], int *port, Error *error);

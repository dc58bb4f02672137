// A ticket is all that an actor needs: where the learner is, and the CURVE keys that admit it.
#pragma once

#include "common/error.h"

enum { KEY_SIZE = 41, ADDRESS_SIZE = 272 }; // a key is 40 characters of Z85

typedef struct {
    char address[ADDRESS_SIZE]; // HOST:PORT; empty if it was made ahead, with none
    char run[KEY_SIZE];
    char learner_key[KEY_SIZE];
    char public_key[KEY_SIZE], secret_key[KEY_SIZE]; // the actors'
    bool finished;                                   // so that an actor that comes late need not wait
} Ticket;

// `address` replaces the ticket's unless it is nullptr.
bool ticket_load(Ticket *ticket, const char *path, const char *address, Error *error);

// What a learner needs. Its secret key is in no ticket.
typedef struct {
    Ticket ticket;
    char secret[KEY_SIZE];
    char listen[ADDRESS_SIZE]; // HOST:PORT as it was last asked for, or empty
} Keys;

#define TICKET_FILE_NAME "ticket"
#define KEYS_FILE_NAME "learner.key"

// New keys and a new run id, with no address yet.
bool keys_generate(Keys *keys, Error *error);
// Writes both files into the folder, with mode 0600.
bool keys_save(const Keys *keys, const char *folder, Error *error);
bool keys_load(Keys *keys, const char *folder, Error *error);

// Splits HOST:PORT. Port 0 stands for any free one.
bool address_parse(const char *address, char host[ADDRESS_SIZE], int *port, Error *error);

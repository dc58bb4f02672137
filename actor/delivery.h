// A task file's bundle on its way to an actor. The actor asks for one part at a time, so that a slow link
// never looks silent, and the learner never holds a copy for each actor.
#pragma once

#include "actor/client.h"
#include "common/bundle.h"

typedef struct {
    Bundle *bundle; // nullptr until all of it is here
    Bytes arriving;
    size_t arrived;
} Delivery;

// Asks for the bundle that the welcome names, unless there is none or it came with an earlier welcome.
bool delivery_start(Delivery *delivery, const Fac__Welcome *welcome, Client *client, Error *error);
bool delivery_take(Delivery *delivery, const Fac__BundlePart *part, Client *client, Error *error);
bool delivery_pending(const Delivery *delivery);
void delivery_clear(Delivery *delivery);

// Asking a learner how its run is going, without joining it.
#pragma once

#include "proto/ticket.h"

#include <jansson.h>

// A new reference, or nullptr if no answer came within `seconds`.
json_t *inquire(const Ticket *ticket, double seconds, Error *error);

// An actor process: it does the learner's jobs until the run ends.
#pragma once

#include "actor/client.h"

// True if the run finished, or stopped and was not resumed.
// Otherwise the learner is told why, if it can be. `code` is the task as this actor's user named it, or
// nullptr.
bool actor_run(Client *client, const char *code, Error *error);

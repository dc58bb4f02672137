// The learner process. Its caller drives it a step at a time, and between steps looks after signals and the
// screen.
#pragma once

#include "common/config.h"
#include "learner/progress.h"

typedef struct Learner Learner;

// Opens the device, listens on HOST:PORT, and makes the run's folder with its ticket. `launched` is by
// system_seconds.
Learner *learner_new(const Config *config, const char *folder, const char *address, double launched,
                     Error *error);
void learner_destroy(Learner **learner);

const char *learner_ticket_path(const Learner *learner);
const char *learner_address(const Learner *learner);
const char *learner_device(const Learner *learner);
const Progress *learner_progress(const Learner *learner);

// Waits up to `seconds` for something to happen, and deals with it.
bool learner_step(Learner *learner, double seconds, Error *error);
bool learner_finished(const Learner *learner);

// Ends the run, finished or not, and dismisses the actors. Later steps only dismiss those that come late.
// Without a `failure` it saves the newest policy; with one, the last evaluated policy stays.
bool learner_close(Learner *learner, const char *failure, Error *error);

// The learner process. Its caller drives it a step at a time, and between steps looks after signals and the
// screen.
#pragma once

#include "learner/prior.h"
#include "learner/progress.h"

typedef struct Learner Learner;

#define LOOPBACK_ADDRESS "127.0.0.1:0"

typedef struct {
    const char *folder;
    bool resume;        // go on with the folder's run, if it has one
    const char *listen; // HOST:PORT; nullptr for the run's last, or else a free port on loopback
    const char *keys;   // a folder from `fac keygen`; nullptr for the run's own, or else new ones
    Importer importer;  // zeroed if there can be no demonstrations
    double launched;    // by system_seconds
} LearnerOptions;

// Locks the run's folder, opens the device, listens, restores what there is to resume, and writes the ticket.
Learner *learner_new(const Config *config, LearnerOptions options, Error *error);
void learner_destroy(Learner **learner);

const char *learner_ticket_path(const Learner *learner);
const char *learner_address(const Learner *learner);
const char *learner_device(const Learner *learner);
const Progress *learner_progress(const Learner *learner);

// Waits up to `seconds` for something to happen, and deals with it.
bool learner_step(Learner *learner, double seconds, Error *error);
bool learner_finished(const Learner *learner);
// Whether the folder holds a checkpoint, or is about to.
bool learner_started(const Learner *learner);

// Asks it to stop between rounds, where a checkpoint can be made. Step on until this is true.
bool learner_pause(Learner *learner);

// Writes what is left, with a checkpoint if the run is finished or paused. A finished run's ticket says so.
bool learner_save(Learner *learner, Error *error);

typedef enum { END_FINISHED, END_PAUSED, END_FAILED } End;

// Tells the actors how the run ended. Later steps only tell those that come late.
void learner_dismiss(Learner *learner, End end, const char *failure);

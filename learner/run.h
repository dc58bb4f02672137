// A run in progress. It joins the actors' rounds to the trainer and the folder, and exists from when the task
// is known: from a checkpoint, or from the first actor.
#pragma once

#include "learner/compute/compute.h"
#include "learner/exchange.h"
#include "learner/prior.h"
#include "learner/storage/folder.h"

typedef struct Run Run;

// What a run uses and does not own.
typedef struct {
    const Config *config;
    const Plan *plan;
    Compute *compute;
    Server *server;
    Folder *folder;
    Progress *progress;
    Importer importer;
    double launched; // by system_seconds
} RunSetting;

// It takes the checkpoint over, after a failure too. For a new run, that has only its task. Nothing has been
// written yet.
Run *run_new(RunSetting setting, Checkpoint from, Error *error);
void run_destroy(Run **run);

// Brings the folder to where the run stands, and starts the trainer.
bool run_start(Run *run, Error *error);

Exchange *run_exchange(Run *run);

// Passes on what the actors, the trainer and the evaluations have finished, and hands out the work that is
// due.
bool run_advance(Run *run, Error *error);
// Readable when the trainer has something for run_advance.
int run_descriptor(const Run *run);
bool run_finished(const Run *run);

// Lets the trainer finish its round, and start no other. It has done so once this is true.
bool run_pause(Run *run);

// Writes all that is left. If the trainer is between rounds, that includes a checkpoint and the newest
// policy.
bool run_close(Run *run, Error *error);

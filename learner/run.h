// A run in progress. It joins the scheduler to the actors, the trainer and the folder, and exists from when
// the first actor has described the task.
#pragma once

#include "learner/compute/compute.h"
#include "learner/folder.h"
#include "learner/progress.h"
#include "learner/server.h"

typedef struct Run Run;

// What a run uses and does not own.
typedef struct {
    const Config *config;
    const Plan *plan;
    Compute *compute;
    Server *server;
    Folder *folder;
    Progress *progress;
    double launched; // by system_seconds
} RunSetting;

// It takes `task` over, after a failure too.
Run *run_new(RunSetting setting, Description task, Error *error);
void run_destroy(Run **run);

// These fail, with the reason, if the actor is at fault.
bool run_join(Run *run, int actor, const Description *task, Error *error);
// It may take the message over, and leave NULL.
bool run_receive(Run *run, int actor, Fac__Message **message, Error *error);

void run_leave(Run *run, int actor);

// Records what the trainer and the evaluations have finished, and hands out the work that is due.
bool run_advance(Run *run, Error *error);
// Readable when the trainer has something for run_advance.
int run_descriptor(const Run *run);
bool run_finished(const Run *run);

// Saves the newest version, evaluated or not.
bool run_save(Run *run, Error *error);

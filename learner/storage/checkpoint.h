// Finding the checkpoint that a run can go on from. Nothing here changes the folder, so it also serves those
// who only want to look at a run.
#pragma once

#include "learner/storage/journal.h"
#include "learner/storage/state.h"

typedef struct {
    int64_t id;       // the run's, as in its log
    int64_t version;  // the rounds that the learner had trained on
    int64_t gathered; // the rounds that it had, which the log must hold
    Description task;

    // Of one that was found.
    State *state;
    json_t *settings; // those that its run cannot change, as text
    int64_t logged;   // the log is sound up to this round
} Checkpoint;

// Saves the first four fields, and the settings that a run cannot change.
void checkpoint_save(Checkpoint *checkpoint, const Config *config, State *state);

// Reads those back from `checkpoint->state`, and refuses settings that do not fit.
bool checkpoint_restore(Checkpoint *checkpoint, const Config *config, Error *error);

// Whether the folder has any, sound or not.
bool checkpoint_exists(const char *run);

// The newest checkpoint that is sound, and whose log is. Its `state` is nullptr if the folder has none at
// all. With no `config`, neither its settings nor its log is looked at. It logs what it passes over. The
// caller clears it, after a failure too.
bool checkpoint_find(Checkpoint *checkpoint, const char *run, const Config *config, Error *error);
void checkpoint_clear(Checkpoint *checkpoint);

// Runs a Training on a thread of its own, so that the network, the disk and evaluations overlap with updates.
#pragma once

#include "learner/training.h"

typedef struct Trainer Trainer;

// `training` is the thread's until the trainer is paused and idle, or destroyed.
Trainer *trainer_new(Training *training, Error *error);
// Stops after the iteration in progress.
void trainer_destroy(Trainer **trainer);

// Takes a complete round over. The scheduler keeps the queue within MAX_LAG + 1.
void trainer_submit(Trainer *trainer, Round *round);

// Readable when trainer_take has news.
int trainer_descriptor(const Trainer *trainer);

// The next version to be finished comes with the training's state.
void trainer_ask_for_state(Trainer *trainer);

typedef enum { TRAINER_IDLE, TRAINER_BUSY, TRAINER_VERSION, TRAINER_FAILED } TrainerNews;

// The next version, if there is one, and otherwise TRAINER_BUSY. A failure comes after all the versions
// before it.
TrainerNews trainer_take(Trainer *trainer, Version *version, Error *error);

// It starts no more rounds. The news is whether it is idle, still busy, or has failed.
TrainerNews trainer_pause(Trainer *trainer);

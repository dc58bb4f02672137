// Runs a Training on a thread of its own, so that the network, the disk and evaluations overlap with updates.
#pragma once

#include "learner/training.h"

typedef struct Trainer Trainer;

// It takes `training` over, after a failure too.
Trainer *trainer_new(Training *training, Error *error);
// Stops after the iteration in progress.
void trainer_destroy(Trainer **trainer);

// Takes a complete round over. The scheduler keeps the queue within MAX_LAG + 1.
void trainer_submit(Trainer *trainer, Round *round);

// Readable when trainer_take has news.
int trainer_descriptor(const Trainer *trainer);

typedef enum { TRAINER_BUSY, TRAINER_VERSION, TRAINER_FAILED } TrainerNews;

// The next version, if there is one. A failure comes after all the versions before it.
TrainerNews trainer_take(Trainer *trainer, Version *version, Error *error);

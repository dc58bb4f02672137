// Keeps a second learner out of a run's folder. flock does that at once where it works. Cluster file systems
// may refuse it, or honour it on one machine only, so the holder also rewrites the file every second: a
// lease.
#pragma once

#include "common/error.h"

#define LOCK_FILE_NAME "lock"

typedef struct Lock Lock;

// If the last holder may be on another machine and did not let go, this waits for its lease to run out.
Lock *lock_new(const char *folder, Error *error);
void lock_destroy(Lock **lock);

// Fails if another learner has taken the folder over, as after this one was frozen. Any thread may ask.
bool lock_check(Lock *lock, Error *error);

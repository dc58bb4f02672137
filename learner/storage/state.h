// What a checkpoint holds, as named arrays. Each part of the learner lists its state once, in a function that
// calls state_keep: that saves into a new State, and restores from a decoded one.
#pragma once

#include "common/error.h"
#include "common/safetensors.h"

typedef struct State State;

State *state_new(void);
// It takes the bytes over. Damage fails, and a sound file of another format is refused.
State *state_decode(Bytes bytes, Error *error);
// The caller frees the data.
Bytes state_encode(State *state);
void state_destroy(State **state);

bool state_restoring(const State *state);

void state_keep_tensor(State *state, StoredTensor tensor);
void state_keep(State *state, const char *name, Dtype dtype, void *values, size_t count);
// Restoring rejects a count outside [low, high], and leaves `low`.
void state_keep_count(State *state, const char *name, int64_t *count, int64_t low, int64_t high);
// Restoring gives the state's own bytes.
void state_keep_bytes(State *state, const char *name, Bytes *bytes);
// Restoring replaces `*json`, with nullptr if it is rejected.
void state_keep_json(State *state, const char *name, json_t **json);

// The first dimension of an array that is to be restored.
size_t state_length(const State *state, const char *name);

// The bytes of a decoded state.
size_t state_size(const State *state);

// Notes that what was restored under this name makes no sense.
void state_reject(State *state, const char *name);
// Whether all that was asked for was there, and nothing was rejected.
bool state_check(const State *state, Error *error);

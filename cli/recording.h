// What `fac eval` keeps of its episodes: a video, a dataset, both or neither.
#pragma once

#include "actor/player.h"
#include "cli/command.h"
#include "common/policy_file.h"

typedef struct Recording Recording;

// It becomes the player's watcher, and keeps `context`.
Recording *recording_new(const Arguments *arguments, Player *player, const PolicyContext *context,
                         Error *error);
void recording_destroy(Recording **recording);

bool recording_end_episode(Recording *recording, Error *error);
// Only this makes the files.
bool recording_save(Recording *recording, Error *error);

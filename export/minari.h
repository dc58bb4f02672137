// Episodes as a Minari dataset: a folder with data/metadata.json and data/main_data.hdf5.
#pragma once

#include "common/policy_file.h"
#include "export/episode.h"

#define MINARI_METADATA "metadata.json"
#define MINARI_DATA "main_data.hdf5"
#define MINARI_CRITIC_ONLY "critic_only" // among an episode's infos
enum { MINARI_FAC_FORMAT = 1 };

typedef struct MinariWriter MinariWriter;

// `path` must be new or an empty folder. It keeps `context`. Until the writer is destroyed, SIGINT, SIGTERM
// and SIGHUP wait, and make the next episode fail: so no draft is left behind.
MinariWriter *minari_create(const char *path, const PolicyContext *context, Error *error);
void minari_destroy(MinariWriter **writer);
EpisodeSink minari_sink(MinariWriter *writer);
// Only this makes `path`. `origin` is a sentence on where the episodes came from.
bool minari_finish(MinariWriter *writer, const char *origin, Error *error);

// Finds the folder that holds a dataset's two files, from itself, its parent, either file, or the dataset's
// id in Minari's own store.
bool minari_locate(const char *path, char folder[PATH_MAX], Error *error);

// What a dataset says of how it was recorded. One that fac did not write leaves all but `action_repeat`
// empty, and that is 0 unless it is stated. The caller clears the description, after a failure too.
bool minari_read_context(const char *folder, PolicyContext *context, Error *error);

// Checks each episode against the task, and hands it on in the policy's units.
bool minari_read(const char *folder, const Description *task, EpisodeSink sink, Error *error);

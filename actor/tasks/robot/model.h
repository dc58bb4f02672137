// A task file's MuJoCo model: from the disk into a bundle, and from a bundle into memory.
#pragma once

#include "actor/tasks/physics.h"
#include "common/bundle.h"

// Bundles the task file at `path`, whose content is `text`, with each file that MuJoCo reads for the model.
// `model` is as the task file names it.
Bundle *model_gather(const char *path, Bytes text, const char *model, Error *error);

// The bundle's model, which is compiled once and belongs to the bundle. It reads nothing else.
const mjModel *model_compile(Bundle *bundle, const char *model, Error *error);

// Settings as a YAML file: one flat mapping.
#pragma once

#include "common/config.h"
#include "common/memory.h"

// Starts `config` from a preset and applies the file. The preset is `preset` unless that is nullptr, then the
// file's own, then `default`.
bool config_file_load(Config *config, const char *path, const char *preset, Error *error);

// Applies the file over what `config` holds. Its preset is only a name then.
bool config_file_overlay(Config *config, const char *path, Error *error);

// Every setting. The caller frees `out->data`.
bool config_file_encode(const Config *config, Bytes *out, Error *error);

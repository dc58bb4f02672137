// Names each curve by what sets it apart.
#pragma once

#include "common/error.h"
#include "report/curves.h"

// An array with a string for each curve, or nullptr. `by` is as for groups_form.
json_t *labels_make(const Curves *curves, const char *by, Error *error);

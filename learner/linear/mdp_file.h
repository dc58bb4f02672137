// An MDP as a JSON file. docs/linear.md has the format.
#pragma once

#include "learner/linear/mdp.h"

// A file without a target policy has the behaviour policy for one.
Mdp *mdp_load(const char *path, Error *error);
bool mdp_save(const Mdp *mdp, const char *path, Error *error);

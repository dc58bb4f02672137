// The back end for a GPU. It records an iteration once, and then launches it as one graph.
#pragma once

#include "learner/compute/compute.h"

// As compute_new. A failure changes nothing in `config`.
Compute *cuda_new(Config *config, Error *error);

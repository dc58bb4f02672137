// One member of a policy as a robot's controller needs it: from raw observations to commands in the task's
// own units. The ONNX and C exports are both written from this.
#pragma once

#include "common/policy_file.h"

enum { CONTROLLER_FORMAT = 1, TEST_VECTORS = 4 };

typedef struct {
    const PolicyContext *context;
    int member;
    int observations, actions;
    Policy policy; // a view of the one member
    float centre[MAX_ACTIONS], scale[MAX_ACTIONS];
    float *test_observations, *test_actions; // TEST_VECTORS rows of each
    json_t *description;                     // without the fields that are for the critic only
    char *manual;                            // lines that tell a person how to run it
} Controller;

// It keeps `policy` and `context`.
Controller *controller_new(const Policy *policy, const PolicyContext *context, int member);
void controller_destroy(Controller **controller);

// The caller frees each result's data.
Bytes controller_to_onnx(const Controller *controller);
// Every public name starts with `name`, which is a C identifier.
Bytes controller_to_c(const Controller *controller, const char *name);

// What the tasks of the DeepMind Control Suite have in common. Each gives dm_control's resets, observations
// and rewards, seed for seed.
#pragma once

#include "actor/tasks/physics.h"
#include "actor/tasks/suite/catalog.h"
#include "actor/tasks/suite/numpy_random.h"
#include "actor/tasks/suite/tolerance.h"

enum { MAX_SUITE_FIELDS = 8, MAX_SUITE_NAMES = 8 };

typedef struct Suite Suite;

typedef struct {
    const char *model;     // its file among the installed models
    double time_limit;     // seconds
    double control_period; // seconds; 0 is the model's time step
    struct {
        const char *name;
        int size;
    } fields[MAX_SUITE_FIELDS];
    // The parts of the model that the task reads. Suite.at has their ids, and a sensor's address.
    struct {
        mjtObj type;
        const char *name;
    } names[MAX_SUITE_NAMES];

    void (*initialise)(Suite *suite);
    void (*observe)(const Suite *suite, double *observation);
    double (*reward)(const Suite *suite);
} SuiteTask;

struct Suite {
    Environment environment;
    const SuiteTask *task;
    Physics physics;
    NumpyRandom random;
    ptrdiff_t at[MAX_SUITE_NAMES];
    double reward_scale, reward_offset;
    int substeps;
    int64_t frame, frame_limit;
};

// Task.create, for a definition that is a SuiteTask.
Environment *suite_create(const Task *task, const TaskSpec *spec, Error *error);

// Draws each limited hinge and slide within its range, and each other hinge around the circle if
// `free_hinges`.
void suite_randomise_joints(Suite *suite, bool free_hinges);

// These append to an observation, and return its new end.
double *suite_put(double *out, const mjtNum *values, mjtSize count);
double *suite_put_velocity(double *out, const Suite *suite);

// Elements of a body's orientation matrix.
enum { XX = 0, XZ = 2, ZZ = 8 };

static inline double suite_orientation(const Suite *suite, ptrdiff_t body, int element) {
    return suite->physics.data->xmat[9 * body + element];
}

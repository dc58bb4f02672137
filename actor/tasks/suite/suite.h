// What the tasks of the DeepMind Control Suite have in common. Each gives dm_control's resets, observations
// and rewards, seed for seed.
#pragma once

#include "actor/tasks/physics.h"
#include "actor/tasks/suite/catalog.h"
#include "actor/tasks/suite/numpy_random.h"

enum { MAX_SUITE_FIELDS = 9, MAX_SUITE_NAMES = 16 };

typedef struct Suite Suite;

typedef struct {
    const char *model;     // its file among the installed models
    double time_limit;     // seconds
    double control_period; // seconds; 0 is the model's time step
    // The parts of the model that the tasks read. Suite.at has their ids, and a sensor's address. Sensors,
    // sites and geoms that are not here may be left out of the model.
    struct {
        mjtObj type;
        const char *name;
    } names[MAX_SUITE_NAMES];
    // Changes the model before it is compiled, given the task's parameter. It may be nullptr.
    void (*edit)(mjSpec *spec, double parameter);
} SuiteDomain;

typedef struct {
    int actions;
    struct {
        const char *name;
        int size;
    } fields[MAX_SUITE_FIELDS];
} SuiteShape;

typedef struct {
    const SuiteDomain *domain;
    const SuiteShape *shape;
    void (*initialise)(Suite *suite);
    void (*observe)(const Suite *suite, double *observation);
    double (*reward)(const Suite *suite);
    double parameter; // what sets it apart from its neighbours: a speed, a target's size
} SuiteTask;

// A Task, from its name and the members of its SuiteTask.
#define SUITE_TASK(name, ...)                                                                                \
    {                                                                                                        \
        name, suite_create, &(const SuiteTask) {                                                             \
            __VA_ARGS__                                                                                      \
        }                                                                                                    \
    }

struct Suite {
    Environment environment;
    const SuiteTask *task;
    Physics physics;
    NumpyRandom random;
    ptrdiff_t at[MAX_SUITE_NAMES];
    double noted[2]; // by `initialise`, for the rest of the episode
    double reward_scale, reward_offset;
    int substeps;
    int disabled; // the model's own flags
    int64_t frame, frame_limit;
};

Environment *suite_create(const Task *task, const TaskSpec *spec, Error *error);

// A task's sizes, without loading its model. False if it is not of the suite.
bool suite_sizes(const Task *task, int *observations, int *actions);

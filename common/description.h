// What an environment tells about itself. It travels in the handshake and in the policy file.
#pragma once

#include "common/error.h"

#include <jansson.h>

enum { NAME_SIZE = 64, MAX_OBSERVATIONS = 16384, MAX_ACTIONS = 1024, MAX_TASK_METRICS = 64 };

typedef struct {
    char name[NAME_SIZE];
    int size;
    bool critic_only; // such fields come last; policies never see them
} ObservationField;

// A policy's output u, in [-1, 1], becomes the command centre + scale * u.
typedef struct {
    char name[NAME_SIZE];
    double centre, scale;
} ActionField;

typedef struct {
    ObservationField *fields;
    ActionField *actions;
    char (*metrics)[NAME_SIZE];
    int field_count, action_count, metric_count;
    int observation_size;        // of all fields
    int policy_observation_size; // of those that a policy sees
    double control_period;       // seconds in a frame
    bool repeatable;             // the same seed and actions give the same episode
    json_t *recipe; // or nullptr: how a real robot builds the observation, and what it does with the action
} Description;

// A description starts zeroed, and owns what these add.
void description_add_field(Description *description, const char *name, int size, bool critic_only);
void description_add_action(Description *description, const char *name, double centre, double scale);
void description_add_metric(Description *description, const char *name);
void description_clear(Description *description);

// The nearest command that lies in the action's range.
double action_within(const ActionField *action, double command);

// Whether it is within the limits, and makes sense.
bool description_check(const Description *description, Error *error);
// But for `repeatable`, which a trial may have decided, and for the recipe, so that a policy can be tried
// under other gains or commands.
bool description_equal(const Description *a, const Description *b);

// For messages, as "17 observations (position 8, velocity 9) and 6 actions".
enum { SHAPE_TEXT_SIZE = 320 };
void description_shape(const Description *description, char text[SHAPE_TEXT_SIZE]);
// Refuses a `given` with other numbers of observations or actions than the task has. It names both shapes.
bool description_fits(const Description *given, const Description *task, Error *error);

// A new reference.
json_t *description_to_json(const Description *description);

// Fills and checks a zeroed description. The caller clears it, after a failure too.
bool description_from_json(Description *description, json_t *json, Error *error);

// Plays a task with random actions, to learn its ranges and speed and to find what would spoil a run.
#pragma once

#include "actor/tasks/tasks.h"

typedef struct {
    int64_t seed;
    int64_t episodes; // of uniform actions; a few more are played at the ends of the actions' ranges
    int64_t longest;  // frames after which an episode is taken never to end
} CheckPlan;

typedef enum {
    FOUND_FAILURE,
    FOUND_NOT_FINITE,
    FOUND_SEED_IGNORED,
    FOUND_NOT_REPEATABLE,
    FOUND_SHARED_STATE,
    FOUND_ENDLESS,
    FOUND_CONSTANT_REWARD,
    FOUND_ACTIONS_IGNORED,
    FOUND_CONSTANT_OBSERVATION,
    FINDING_KINDS
} FindingKind;

typedef enum { NOT_FOUND, WARNING, FAULT } Severity;

typedef struct {
    Severity severity;
    char message[sizeof((Error){0}).message];
} Finding;

// Low is above high until something has been seen.
typedef struct {
    double low, high;
} Range;

typedef struct {
    Range *observations; // of each element; the caller frees it
    Range reward, returns, lengths;
    Range metrics[MAX_TASK_METRICS]; // of an episode's sum
    int64_t episodes, terminated, truncated, frames;
    // Of the episodes with uniform actions, their resets included.
    int64_t timed_frames;
    double seconds, cpu_seconds;
    Finding findings[FINDING_KINDS]; // the first of each kind
} CheckReport;

// `environment` is new, and made from `task`. A second one is made to see that the two are independent.
void check_task(Environment *environment, const TaskSpec *task, const CheckPlan *plan, CheckReport *report);

int check_count(const CheckReport *report, Severity severity);

// The range of all elements of one field of the observation.
Range check_field_range(const CheckReport *report, const Description *description, int field);

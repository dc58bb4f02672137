// An episode of random actions, with every number in it looked at. What goes wrong becomes a finding.
#pragma once

#include "actor/check/check.h"

typedef struct {
    int64_t number; // for messages
    Reset reset;
    uint64_t actions; // their key
    int64_t hold;     // 0 for uniform actions; otherwise they are at their ends, for so many frames at a time
} Episode;

typedef struct {
    Environment *environment;
    CheckReport *report;
    Episode episode;
    int64_t frames;
    Frame frame;
    double metrics[MAX_TASK_METRICS];
    double action[MAX_ACTIONS];
    double observation[MAX_OBSERVATIONS];
} Probe;

// The caller frees it.
Probe *probe_new(Environment *environment, CheckReport *report);

// After false, only a reset may follow.
bool probe_reset(Probe *probe, Episode episode);
bool probe_step(Probe *probe);

// The plan's episode of that number, for training and with uniform actions.
Episode probe_episode(const CheckPlan *plan, int64_t number);

// As "name[3]", or "name" if the field has one element.
enum { ELEMENT_NAME_SIZE = NAME_SIZE + 16 };
void probe_element_name(const Description *description, int element, char name[ELEMENT_NAME_SIZE]);

[[gnu::format(printf, 4, 5)]] void probe_found(CheckReport *report, FindingKind kind, Severity severity,
                                               const char *format, ...);

// A plug-in that goes wrong as task.flaw says. Otherwise it shows what it was given, and ends after 10 steps.

#include "include/fac/plugin.h"

#include <float.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef VERSION
#define VERSION FAC_PLUGIN_VERSION
#endif

typedef struct {
    char flaw[32];
    FacObservation observation;
    FacAction action;
    FacReset reset;
    int steps;
} Odd;

static bool has(const Odd *odd, const char *flaw) {
    return strcmp(odd->flaw, flaw) == 0;
}

static void *create(const FacOption *options, int option_count, FacDescription *description,
                    FacError *error) {
    (void)error;
    Odd *odd = calloc(1, sizeof *odd);
    if (!odd) return NULL;
    snprintf(odd->flaw, sizeof odd->flaw, "%s", option_count ? options[0].value : "");
    if (has(odd, "crashes_at_once")) raise(SIGSEGV);
    if (has(odd, "prints")) puts("hello from the plug-in");
    odd->observation =
        (FacObservation){has(odd, "latin") ? "caf\xe9" : "given", has(odd, "empty") ? 0 : 4, false};
    odd->action = (FacAction){has(odd, "nameless") ? NULL : "lever", has(odd, "backwards") ? 2 : -0.1,
                              has(odd, "infinite")  ? INFINITY
                              : has(odd, "largest") ? FLT_MAX
                                                    : 0.3};
    *description = (FacDescription){.observations = &odd->observation,
                                    .actions = &odd->action,
                                    .observation_count = 1,
                                    .action_count = 1,
                                    .metric_count = has(odd, "miscounts"),
                                    .control_period = has(odd, "timeless") ? 0 : 0.1,
                                    .repeatable = true};
    if (!has(odd, "mute")) return odd;
    free(odd);
    return NULL;
}

static void observe(const Odd *odd, double *observation) {
    observation[0] = (double)(odd->reset.seed % 1000);
    observation[1] = odd->reset.evaluation;
    observation[2] = (double)odd->reset.frames;
    observation[3] = odd->steps;
}

static bool reset(void *environment, const FacReset *from, double *observation, FacError *error) {
    (void)error;
    Odd *odd = environment;
    odd->reset = *from;
    odd->steps = 0;
    observe(odd, observation);
    return true;
}

static bool step(void *environment, const double *action, FacFrame *frame, FacError *error) {
    Odd *odd = environment;
    if (*action < odd->action.low || *action > odd->action.high) abort();
    const bool unlucky = ++odd->steps == 5 && odd->reset.seed % 50 == 0 && !odd->reset.evaluation;
    // Broken until someone sets ODD_MENDED.
    const bool worn_out = odd->reset.frames > 2000 && !getenv("ODD_MENDED");
    if ((has(odd, "crashes") && unlucky) || (has(odd, "keeps_crashing") && worn_out)) raise(SIGSEGV);
    if ((has(odd, "fails") && unlucky) || (has(odd, "keeps_failing") && worn_out && odd->steps == 3)) {
        snprintf(error->message, sizeof error->message, "the lever came off");
        return false;
    }
    observe(odd, frame->observation);
    frame->reward = *action;
    frame->truncated = odd->steps == 10;
    frame->terminated = frame->truncated && odd->reset.seed % 2;
    return true;
}

const FacPlugin fac_plugin = {VERSION, create, reset, step, free};

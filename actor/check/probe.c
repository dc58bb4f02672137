#include "actor/check/probe.h"

#include "common/memory.h"
#include "common/random.h"

#include <float.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void probe_found(CheckReport *report, FindingKind kind, Severity severity, const char *format, ...) {
    Finding *finding = &report->findings[kind];
    if (finding->severity >= severity) return;
    finding->severity = severity;
    va_list values;
    va_start(values, format);
    vsnprintf(finding->message, sizeof finding->message, format, values);
    va_end(values);
}

Probe *probe_new(Environment *environment, CheckReport *report) {
    Probe *probe = memory_new(1, sizeof *probe);
    probe->environment = environment;
    probe->report = report;
    return probe;
}

Episode probe_episode(const CheckPlan *plan, int64_t number) {
    const uint64_t key = random_key(random_root(plan->seed, RANDOM_EPISODE), (uint64_t)number);
    return (Episode){.number = number, .reset.seed = random_key(key, 0), .actions = random_key(key, 1)};
}

void probe_element_name(const Description *description, int element, char name[ELEMENT_NAME_SIZE]) {
    const ObservationField *field = description->fields;
    for (; element >= field->size; field++) element -= field->size;
    if (field->size == 1) snprintf(name, ELEMENT_NAME_SIZE, "%s", field->name);
    if (field->size != 1) snprintf(name, ELEMENT_NAME_SIZE, "%s[%d]", field->name, element);
}

static bool went_wrong(Probe *probe, FindingKind kind, const Error *error) {
    char when[32] = "its reset";
    if (probe->frames > 0) snprintf(when, sizeof when, "frame %" PRId64, probe->frames);
    probe_found(probe->report, kind, FAULT, "in episode %" PRId64 ", at %s: %s", probe->episode.number, when,
                error->message);
    return false;
}

// Training keeps its numbers as floats.
static bool fits(double value) {
    return fabs(value) <= FLT_MAX;
}

static bool unfit(Probe *probe, const char *what, const char *name, double value) {
    Error error;
    error_set(&error, STATUS_FAILED, "the %s%s is %g%s", what, name, isnan(value) ? fabs(value) : value,
              isfinite(value) ? ", which is too large for a float" : "");
    return went_wrong(probe, FOUND_NOT_FINITE, &error);
}

static bool look(Probe *probe) {
    const Description *description = &probe->environment->description;
    for (int i = 0; i < description->observation_size; i++) {
        if (fits(probe->observation[i])) continue;
        char name[ELEMENT_NAME_SIZE];
        probe_element_name(description, i, name);
        return unfit(probe, "observation ", name, probe->observation[i]);
    }
    for (int i = 0; i < description->metric_count; i++)
        if (!fits(probe->metrics[i]))
            return unfit(probe, "metric ", description->metrics[i], probe->metrics[i]);
    return fits(probe->frame.reward) || unfit(probe, "reward", "", probe->frame.reward);
}

static void clear_frame(Probe *probe) {
    probe->frame = (Frame){.observation = probe->observation, .metrics = probe->metrics};
    memset(probe->metrics, 0, (size_t)probe->environment->description.metric_count * sizeof(double));
}

bool probe_reset(Probe *probe, Episode episode) {
    Error error;
    probe->episode = episode;
    probe->frames = 0;
    clear_frame(probe);
    if (!probe->environment->reset(probe->environment, &episode.reset, probe->observation, &error))
        return went_wrong(probe, FOUND_FAILURE, &error);
    return look(probe);
}

bool probe_step(Probe *probe) {
    const Description *description = &probe->environment->description;
    const int64_t hold = probe->episode.hold;
    const uint64_t key =
        random_key(probe->episode.actions, (uint64_t)(hold ? probe->frames / hold : probe->frames));
    for (int i = 0; i < description->action_count; i++) {
        const double u = 2 * random_uniform(random_key(key, (uint64_t)i)) - 1;
        const ActionField *field = &description->actions[i];
        probe->action[i] = field->centre + field->scale * (hold ? copysign(1, u) : u);
    }
    Error error;
    probe->frames++;
    clear_frame(probe);
    if (!probe->environment->step(probe->environment, probe->action, &probe->frame, &error))
        return went_wrong(probe, FOUND_FAILURE, &error);
    return look(probe);
}

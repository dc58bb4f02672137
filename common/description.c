#include "common/description.h"

#include "common/memory.h"
#include "common/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Adds a zeroed item to an array. Room doubles whenever the count reaches a power of two.
static void *grow(void *array, int *count, size_t size) {
    const size_t used = (size_t)(*count)++;
    size_t capacity = used;
    if ((used & (used - 1)) == 0) array = memory_reserve(array, &capacity, used + 1, size);
    memset((char *)array + used * size, 0, size);
    return array;
}

void description_add_field(Description *description, const char *name, int size, bool critic_only) {
    description->fields = grow(description->fields, &description->field_count, sizeof(ObservationField));
    ObservationField *field = &description->fields[description->field_count - 1];
    snprintf(field->name, NAME_SIZE, "%s", name);
    field->size = size;
    field->critic_only = critic_only;
    description->observation_size += size;
    if (!critic_only) description->policy_observation_size += size;
}

void description_add_action(Description *description, const char *name, double centre, double scale) {
    description->actions = grow(description->actions, &description->action_count, sizeof(ActionField));
    ActionField *action = &description->actions[description->action_count - 1];
    snprintf(action->name, NAME_SIZE, "%s", name);
    action->centre = centre;
    action->scale = scale;
}

void description_add_metric(Description *description, const char *name) {
    description->metrics = grow(description->metrics, &description->metric_count, NAME_SIZE);
    snprintf(description->metrics[description->metric_count - 1], NAME_SIZE, "%s", name);
}

double action_within(const ActionField *action, double command) {
    return clamp(command, action->centre - action->scale, action->centre + action->scale);
}

void description_clear(Description *description) {
    free(description->fields);
    free(description->actions);
    free(description->metrics);
    json_decref(description->recipe);
    *description = (Description){0};
}

bool description_check(const Description *description, Error *error) {
    if (description->policy_observation_size < 1 || description->observation_size > MAX_OBSERVATIONS)
        return refuse(error, "a task must have from 1 to %d observations", MAX_OBSERVATIONS);
    if (description->action_count < 1 || description->action_count > MAX_ACTIONS)
        return refuse(error, "a task must have from 1 to %d actions", MAX_ACTIONS);
    if (description->metric_count > MAX_TASK_METRICS)
        return refuse(error, "a task may have at most %d metrics", MAX_TASK_METRICS);
    if (!isfinite(description->control_period) || description->control_period <= 0)
        return refuse(error, "a task's control period must be above 0");
    for (int i = 1; i < description->field_count; i++)
        if (description->fields[i - 1].critic_only && !description->fields[i].critic_only)
            return refuse(error, "the observation '%s' must come before those for the critic only",
                          description->fields[i].name);
    for (int i = 0; i < description->action_count; i++) {
        const ActionField *action = &description->actions[i];
        if (!isfinite(action->centre) || !isfinite(action->scale) || action->scale <= 0)
            return refuse(error, "the action '%s' needs a finite range", action->name);
    }
    return true;
}

bool description_equal(const Description *a, const Description *b) {
    json_t *first = description_to_json(a);
    json_t *second = description_to_json(b);
    json_object_del(first, "repeatable");
    json_object_del(second, "repeatable");
    json_object_del(first, "recipe");
    json_object_del(second, "recipe");
    const bool equal = json_equal(first, second);
    json_decref(first);
    json_decref(second);
    return equal;
}

void description_shape(const Description *description, char text[SHAPE_TEXT_SIZE]) {
    char fields[SHAPE_TEXT_SIZE - 64] = "";
    size_t used = 0;
    for (int i = 0; i < description->field_count && used < sizeof fields; i++) {
        const ObservationField *field = &description->fields[i];
        used += (size_t)snprintf(fields + used, sizeof fields - used, "%s%s %d%s", i ? ", " : "", field->name,
                                 field->size, field->critic_only ? " for the critic only" : "");
    }
    snprintf(text, SHAPE_TEXT_SIZE, "%d observations (%s%s) and %d actions", description->observation_size,
             fields, used < sizeof fields ? "" : "...", description->action_count);
}

bool description_fits(const Description *given, const Description *task, Error *error) {
    if (given->observation_size == task->observation_size && given->action_count == task->action_count &&
        given->policy_observation_size == task->policy_observation_size)
        return true;
    char shapes[2][SHAPE_TEXT_SIZE];
    description_shape(given, shapes[0]);
    description_shape(task, shapes[1]);
    return refuse(error, "it has %s, but the task has %s", shapes[0], shapes[1]);
}

json_t *description_to_json(const Description *description) {
    json_t *fields = json_array();
    json_t *actions = json_array();
    json_t *metrics = json_array();
    for (int i = 0; i < description->field_count; i++) {
        const ObservationField *field = &description->fields[i];
        json_array_append_new(fields, json_pack("{ss si sb}", "name", field->name, "size", field->size,
                                                "critic_only", field->critic_only));
    }
    for (int i = 0; i < description->action_count; i++) {
        const ActionField *action = &description->actions[i];
        json_array_append_new(actions, json_pack("{ss sf sf}", "name", action->name, "centre", action->centre,
                                                 "scale", action->scale));
    }
    for (int i = 0; i < description->metric_count; i++)
        json_array_append_new(metrics, json_string(description->metrics[i]));
    return json_pack("{so so so sf sb sO*}", "observations", fields, "actions", actions, "metrics", metrics,
                     "control_period", description->control_period, "repeatable", description->repeatable,
                     "recipe", description->recipe);
}

static bool malformed(const char *part, Error *error) {
    return refuse(error, "the task's description has malformed %s", part);
}

bool description_from_json(Description *description, json_t *json, Error *error) {
    json_t *fields = nullptr;
    json_t *actions = nullptr;
    json_t *metrics = nullptr;
    int repeatable = 0;
    if (json_unpack(json, "{so so so sF sb}", "observations", &fields, "actions", &actions, "metrics",
                    &metrics, "control_period", &description->control_period, "repeatable", &repeatable))
        return malformed("keys", error);
    description->repeatable = repeatable;
    description->recipe = json_incref(json_object_get(json, "recipe"));

    const char *name = nullptr;
    for (size_t i = 0; i < json_array_size(fields) && description->observation_size <= MAX_OBSERVATIONS;
         i++) {
        json_int_t size = 0;
        int critic_only = 0;
        if (json_unpack(json_array_get(fields, i), "{ss sI sb}", "name", &name, "size", &size, "critic_only",
                        &critic_only) ||
            strlen(name) >= NAME_SIZE || size < 1 || size > MAX_OBSERVATIONS)
            return malformed("observations", error);
        description_add_field(description, name, (int)size, critic_only);
    }
    for (size_t i = 0; i < json_array_size(actions); i++) {
        double centre = 0;
        double scale = 0;
        if (json_unpack(json_array_get(actions, i), "{ss sF sF}", "name", &name, "centre", &centre, "scale",
                        &scale) ||
            strlen(name) >= NAME_SIZE)
            return malformed("actions", error);
        description_add_action(description, name, centre, scale);
    }
    for (size_t i = 0; i < json_array_size(metrics); i++) {
        name = json_string_value(json_array_get(metrics, i));
        if (!name || strlen(name) >= NAME_SIZE) return malformed("metrics", error);
        description_add_metric(description, name);
    }
    return description_check(description, error);
}

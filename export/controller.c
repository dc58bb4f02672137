#include "export/controller.h"

#include "common/random.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static Policy one_member(const Policy *policy, int member) {
    Policy view = *policy;
    view.members = 1;
    for (PolicyLayer *layer = view.layers; layer < view.layers + view.layer_count; layer++) {
        layer->weight += (ptrdiff_t)member * layer->inputs * layer->outputs;
        layer->bias += (ptrdiff_t)member * layer->outputs;
    }
    return view;
}

// The observations are drawn with the mean and the spread that training saw.
static void make_test_vectors(Controller *c) {
    c->test_observations = memory_new(TEST_VECTORS * (size_t)c->observations, sizeof(float));
    c->test_actions = memory_new(TEST_VECTORS * (size_t)c->actions, sizeof(float));
    random_normals(0, c->test_observations, TEST_VECTORS * c->observations);
    for (ptrdiff_t v = 0; v < TEST_VECTORS; v++) {
        float *observation = c->test_observations + v * c->observations;
        float *action = c->test_actions + v * c->actions;
        for (int i = 0; i < c->observations; i++)
            observation[i] = c->policy.mean[i] + observation[i] / c->policy.scale[i];
        policy_act(&c->policy, 0, observation, action);
        for (int i = 0; i < c->actions; i++) action[i] = c->centre[i] + c->scale[i] * action[i];
    }
}

static json_t *visible_description(const Description *description) {
    json_t *json = description_to_json(description);
    json_t *fields = json_object_get(json, "observations");
    for (int i = description->field_count - 1; i >= 0; i--) {
        json_object_del(json_array_get(fields, (size_t)i), "critic_only");
        if (description->fields[i].critic_only) json_array_remove(fields, (size_t)i);
    }
    return json;
}

// One entry of a task's recipe: what the thing is, and then the particulars.
static void print_entry(FILE *out, json_t *entry) {
    const char *key = nullptr;
    json_t *value = nullptr;
    const char *is = json_string_value(json_object_get(entry, "is"));
    fprintf(out, "%s%s\n", is ? ": " : "", is ? is : "");
    json_object_foreach(entry, key, value) {
        if (strcmp(key, "name") == 0 || strcmp(key, "is") == 0) continue;
        fprintf(out, "          %s ", key);
        json_dumpf(value, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
        fputc('\n', out);
    }
}

static void print_observations(FILE *out, const Controller *c) {
    const Description *task = &c->context->description;
    fprintf(out, "\nThe observation is %d raw numbers. The policy normalises them itself.\n",
            c->observations);
    for (int i = 0, first = 0; first < c->observations; first += task->fields[i++].size) {
        const ObservationField *field = &task->fields[i];
        fprintf(out, "  %4d to %-4d %s", first, first + field->size - 1, field->name);
        print_entry(out, json_array_get(json_object_get(task->recipe, "observations"), (size_t)i));
    }
    json_t *terms = json_object_get(task->recipe, "where");
    const char *term = nullptr;
    json_t *entry = nullptr;
    if (json_object_size(terms)) fputs("where\n", out);
    json_object_foreach(terms, term, entry) {
        fprintf(out, "  %s", term);
        print_entry(out, entry);
    }
}

static void print_actions(FILE *out, const Controller *c) {
    fprintf(out, "\nThe action is %d commands, in the task's own units.\n", c->actions);
    for (int i = 0; i < c->actions; i++) {
        const ActionField *action = &c->context->description.actions[i];
        fprintf(out, "  %4d  %s, from %g to %g", i, action->name, action->centre - action->scale,
                action->centre + action->scale);
        print_entry(out,
                    json_array_get(json_object_get(c->context->description.recipe, "actions"), (size_t)i));
    }
}

static char *write_manual(const Controller *c) {
    const PolicyContext *context = c->context;
    Bytes text;
    FILE *out = memory_stream(&text);
    fprintf(out, "A policy for %s: member %d, after %" PRId64 " frames of training.\n", context->task.name,
            c->member, context->frames);
    for (int i = 0; i < context->task.option_count; i++)
        fprintf(out, "  task.%s=%s\n", context->task.options[i].key, context->task.options[i].value);
    fprintf(out,
            "Run it every %g s, and hold its action until then: action_repeat is %d, and the task's\n"
            "control period %g s.\n",
            context->action_repeat * context->description.control_period, context->action_repeat,
            context->description.control_period);
    print_observations(out, c);
    print_actions(out, c);
    fclose(out);
    return text.data;
}

Controller *controller_new(const Policy *policy, const PolicyContext *context, int member) {
    const Description *task = &context->description;
    Controller *c = memory_new(1, sizeof *c);
    *c = (Controller){.context = context,
                      .member = member,
                      .observations = task->policy_observation_size,
                      .actions = task->action_count,
                      .policy = one_member(policy, member),
                      .description = visible_description(task)};
    for (int i = 0; i < c->actions; i++) {
        c->centre[i] = (float)task->actions[i].centre;
        c->scale[i] = (float)task->actions[i].scale;
    }
    make_test_vectors(c);
    c->manual = write_manual(c);
    return c;
}

void controller_destroy(Controller **controller) {
    Controller *self = *controller;
    if (!self) return;
    free(self->test_observations);
    free(self->test_actions);
    json_decref(self->description);
    free(self->manual);
    free(self);
    *controller = nullptr;
}

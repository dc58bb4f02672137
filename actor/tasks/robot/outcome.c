#include "actor/tasks/robot/outcome.h"

#include "actor/tasks/robot/expression.h"
#include "actor/tasks/robot/functions.h"

#include <stdio.h>

typedef struct {
    Outcome *outcome;
    Program *program;
    Description *description;
    Error *error;
} Reader;

static bool add(const Reader *r, const Node *node, const char *prefix, Role role, Value value) {
    const int index = r->description->metric_count;
    if (index == MAX_TASK_METRICS)
        return node_refuse(node, r->error,
                           "a task may have at most %d reward terms, factors, ends and metrics",
                           MAX_TASK_METRICS);
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s%s", prefix, node->key);
    description_add_metric(r->description, name);
    r->outcome->roles[index] = role;
    r->outcome->values[index] = value;
    return true;
}

static bool read_product(const Reader *r, const Node *term, Value *product) {
    char prefix[NAME_SIZE];
    snprintf(prefix, sizeof prefix, "reward/%s/", term->key);
    if (!read_names(term, r->error)) return false;
    for (int i = 0; i < term->count; i++) {
        Value sides[2] = {*product};
        if (!expression_read_scalar(r->program, &term->items[i], &sides[1], r->error) ||
            !add(r, &term->items[i], prefix, ROLE_FACTOR, sides[1]))
            return false;
        *product = sides[1];
        if (i > 0 && !function_add(r->program, function_find("*"), sides, product, r->error))
            return node_blame(term, r->error);
    }
    return true;
}

static bool read_section(const Reader *r, const Node *section, const char *prefix, Role role) {
    if (!read_names(section, r->error)) return false;
    for (int i = 0; i < list_length(section); i++) {
        const Node *entry = &section->items[i];
        Value value = {0};
        bool ok = false;
        if (role == ROLE_TERM && entry->kind == NODE_MAP && entry->count > 0)
            ok = read_product(r, entry, &value);
        else if (role == ROLE_END)
            ok = expression_read(r->program, entry, &value, nullptr, r->error);
        else
            ok = expression_read_scalar(r->program, entry, &value, r->error);
        if (!ok || !add(r, entry, prefix, role, value)) return false;
    }
    return true;
}

bool outcome_read(Outcome *outcome, const Node *root, Program *program, Description *description,
                  Error *error) {
    const Reader reader = {outcome, program, description, error};
    const Node *reward = nullptr;
    return read_required(root, "reward", "{still: -squares(joint_velocity)}", &reward, error) &&
           read_section(&reader, reward, "reward/", ROLE_TERM) &&
           read_section(&reader, node_find(node_find(root, "episode"), "end"), "end/", ROLE_END) &&
           read_section(&reader, node_find(root, "metrics"), "", ROLE_FINAL);
}

bool outcome_take(const Outcome *outcome, const Program *program, const Description *description,
                  Frame *frame, Error *error) {
    for (int i = 0; i < description->metric_count; i++) {
        const Role role = outcome->roles[i];
        const double *value = program_at(program, outcome->values[i]);
        if (role == ROLE_FINAL && frame->end == EPISODE_OPEN) break; // those come last
        frame->metrics[i] = role == ROLE_END ? !mju_isZero(value, outcome->values[i].size) : *value;
        if (!isfinite(frame->metrics[i])) return fail(error, "%s is %g", description->metrics[i], *value);
        if (role == ROLE_TERM) frame->reward += *value;
        if (role == ROLE_END && frame->metrics[i] != 0) frame->end = EPISODE_TERMINATED;
    }
    return true;
}

#include "actor/tasks/robot/observations.h"

#include "actor/tasks/robot/expression.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_HISTORY = 1000 };

struct Observed {
    Value value;
    double noise; // standard deviation
    int history;  // frames, the newest first
};

static bool read_observed(Observed *observed, const Node *node, bool critic_only, Program *program,
                          Description *description, Error *error) {
    const Node *value = nullptr;
    double history = 1;
    json_t *terms = json_object();
    bool ok =
        read_entry(node, KEYS("value", "noise", "history", "critic_only"), &value, error) &&
        expression_read(program, value, &observed->value, terms, error) &&
        read_number(node_find(node, "noise"), 0, LARGEST, &observed->noise, error) &&
        read_number(node_find(node, "history"), 1, MAX_HISTORY, &history, error) &&
        (history == floor(history) || node_refuse(node, error, "history must be a whole number of frames"));
    if (ok) {
        observed->history = (int)history;
        description_add_field(description, node->key, observed->value.size * observed->history, critic_only);
        ok = description->observation_size <= MAX_OBSERVATIONS ||
             node_refuse(node, error, "a task may have at most %d observations", MAX_OBSERVATIONS);
    }
    if (ok && !critic_only) {
        json_t *entry = json_pack("{ss ss}", "name", node->key, "is", value->text);
        if (history > 1)
            json_object_set_new(entry, "history",
                                json_pack("{si ss}", "frames", observed->history, "order",
                                          "the newest first; at the start, all are the same"));
        json_array_append_new(json_object_get(description->recipe, "observations"), entry);
        json_object_update(json_object_get(description->recipe, "where"), terms);
    }
    json_decref(terms);
    return ok;
}

bool observations_read(Observations *observations, const Node *node, Program *program,
                       Description *description, Error *error) {
    if (!read_names(node, error)) return false;
    observations->items = memory_new((size_t)node->count, sizeof(Observed));
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < node->count; i++) {
            int critic_only = false;
            if (!read_choice(node_find(&node->items[i], "critic_only"), KEYS("false", "true", "no", "yes"),
                             &critic_only, error))
                return false;
            if (critic_only % 2 == pass && !read_observed(&observations->items[observations->count++],
                                                          &node->items[i], pass, program, description, error))
                return false;
        }
    observations->size = description->observation_size;
    observations->latest = memory_new((size_t)observations->size, sizeof(double));
    return description->policy_observation_size > 0 ||
           node_refuse(node, error, "every observation is for the critic only, and the policy needs one");
}

void observations_clear(Observations *observations) {
    free(observations->items);
    free(observations->latest);
}

static void add_noise(double *values, int size, double deviation, uint64_t key) {
    enum { BATCH = 64 };
    for (int at = 0; at < size; at += BATCH) {
        float draws[BATCH];
        const int count = (int)min_of(BATCH, size - at);
        random_normals(random_key(key, (uint64_t)at), draws, count);
        for (int i = 0; i < count; i++) values[at + i] += deviation * draws[i];
    }
}

void observations_take(Observations *observations, const Program *program, double *out) {
    double *at = observations->latest;
    for (int i = 0; i < observations->count; i++) {
        const Observed *observed = &observations->items[i];
        const ptrdiff_t size = observed->value.size;
        const size_t bytes = (size_t)size * sizeof *at;
        memmove(at + size, at, bytes * (size_t)(observed->history - 1));
        memcpy(at, program_at(program, observed->value), bytes);
        if (observed->noise > 0)
            add_noise(at, (int)size, observed->noise, chance_key(program->now, CHANCE_NOISE, i));
        for (int k = 1; program->now->frame == 0 && k < observed->history; k++)
            memcpy(at + k * size, at, bytes);
        at += size * observed->history;
    }
    memcpy(out, observations->latest, (size_t)observations->size * sizeof *out);
}

#include "learner/linear/mdp_file.h"

#include "common/file.h"
#include "common/numbers.h"
#include "common/text.h"
#include "learner/linear/output.h"

#include <stdlib.h>
#include <string.h>

enum { MDP_VERSION = 1, MAX_FILE_BYTES = 1 << 29 };
static const double largest_number = 1e30;

// One of the file's arrays. Its shape ends with 0.
typedef struct {
    const char *key;
    int shape[4];
    double *values;
    bool probabilities; // each row sums to 1
} Table;

enum { TRANSITIONS, REWARDS, FEATURES, BEHAVIOUR, TARGET, DISTRIBUTION, THETA, OBSERVATIONS, LOGITS, TABLES };

typedef struct {
    Table of[TABLES];
} Tables;

static Tables tables_of(const Mdp *mdp, double *observations) {
    const int s = mdp->states;
    const int a = mdp->actions;
    return (Tables){{[TRANSITIONS] = {"transitions", {s, a, s}, mdp->transitions, true},
                     [REWARDS] = {"rewards", {s, a, s}, mdp->rewards, false},
                     [FEATURES] = {"features", {s, mdp->features}, mdp->phi, false},
                     [BEHAVIOUR] = {"behaviour", {s, a}, mdp->behaviour, true},
                     [TARGET] = {"target", {s, a}, mdp->target, true},
                     [DISTRIBUTION] = {"distribution", {s}, mdp->distribution, true},
                     [THETA] = {"theta", {mdp->features}, mdp->start, false},
                     [OBSERVATIONS] = {"observations", {s}, observations, false},
                     [LOGITS] = {"logits", {mdp->observation_count, a}, mdp->logits, false}}};
}

// Probabilities that people round to four places, such as three times 0.3333, are scaled to sum to 1.
static bool normalise(double *row, int count, const char *place, Error *error) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        if (row[i] < 0)
            return refuse(error, "%s[%d] is %g, and a probability cannot be negative", place, i, row[i]);
        sum += row[i];
    }
    if (fabs(sum - 1) > 5e-4) return refuse(error, "the probabilities of %s sum to %.6g, not 1", place, sum);
    for (int i = 0; fabs(sum - 1) > 1e-12 && i < count; i++) row[i] /= sum;
    return true;
}

// A reward that does not depend on the next state may be one number in place of a row.
static bool read_row(const json_t *json, const Table *table, const char *place, int count, double *row,
                     Error *error) {
    const bool repeated = json_is_number(json) && strcmp(table->key, "rewards") == 0;
    if (!repeated && json_array_size(json) != (size_t)count)
        return refuse(error, "%s must be an array of %d numbers", place, count);
    for (int i = 0; i < count; i++) {
        const json_t *item = repeated ? json : json_array_get(json, (size_t)i);
        row[i] = json_number_value(item);
        if (!json_is_number(item) || fabs(row[i]) > largest_number)
            return refuse(error, "%s[%d] must be a number, at most %g in size", place, i, largest_number);
    }
    return !table->probabilities || normalise(row, count, place, error);
}

static int depth_of(const Table *table) {
    return 1 + (table->shape[1] > 0) + (table->shape[2] > 0);
}

static int rows_of(const Table *table) {
    int rows = 1;
    for (int level = 0; level + 1 < depth_of(table); level++) rows *= table->shape[level];
    return rows;
}

static bool read_table(const json_t *root, const Table *table, Error *error) {
    const json_t *whole = json_object_get(root, table->key);
    const int last = depth_of(table) - 1;
    for (int row = 0; whole && row < rows_of(table); row++) {
        const json_t *json = whole;
        char place[64];
        snprintf(place, sizeof place, "%s", table->key);
        for (int level = 0, below = rows_of(table); level < last; level++) {
            if (json_array_size(json) != (size_t)table->shape[level])
                return refuse(error, "%s must be an array of %d, one for each %s", place, table->shape[level],
                              level ? "action" : "state or observation");
            below /= table->shape[level];
            const int index = row / below % table->shape[level];
            json = json_array_get(json, (size_t)index);
            snprintf(place + strlen(place), sizeof place - strlen(place), "[%d]", index);
        }
        const int count = table->shape[last];
        if (!read_row(json, table, place, count, table->values + (ptrdiff_t)row * count, error)) return false;
    }
    return true;
}

static bool check_keys(json_t *root, const Tables *tables, Error *error) {
    const char *key = nullptr;
    const json_t *value = nullptr;
    json_object_foreach(root, key, value) {
        Nearest nearest = {.typed = key};
        nearest_offer(&nearest, "version");
        nearest_offer(&nearest, "gamma");
        for (int i = 0; i < TABLES; i++) nearest_offer(&nearest, tables->of[i].key);
        if (strcmp(key, nearest.best) != 0)
            return refuse(error, "unknown key \"%s\"; the nearest is \"%s\"", key, nearest.best);
    }
    return true;
}

static bool set_observations(Mdp *mdp, const double *observations, Error *error) {
    mdp->observation_count = 0;
    for (int s = 0; s < mdp->states; s++) {
        if (observations[s] != floor(observations[s]) || observations[s] < 0 ||
            observations[s] >= mdp->states)
            return refuse(error, "observations[%d] must be a whole number from 0 to %d", s, mdp->states - 1);
        mdp->observations[s] = (int)observations[s];
        mdp->observation_count = (int)max_of(mdp->observation_count, mdp->observations[s] + 1);
    }
    return true;
}

static bool read_tables(json_t *root, Mdp *mdp, Error *error) {
    double observations[MAX_STATES];
    const int pairs = mdp->states * mdp->actions;
    for (int i = 0; i < pairs; i++) mdp->behaviour[i] = 1.0 / mdp->actions;
    for (int s = 0; s < mdp->states; s++) {
        observations[s] = s;
        if (!json_object_get(root, "features")) mdp->phi[s * mdp->states + s] = 1;
    }
    const Tables tables = tables_of(mdp, observations);
    bool ok = check_keys(root, &tables, error);
    for (int i = 0; ok && i < LOGITS; i++) ok = read_table(root, &tables.of[i], error);
    if (!ok || !set_observations(mdp, observations, error)) return false;
    if (!json_object_get(root, "target")) memcpy(mdp->target, mdp->behaviour, sizeof(double) * (size_t)pairs);
    const Table logits = tables_of(mdp, observations).of[LOGITS];
    return read_table(root, &logits, error) &&
           (json_object_get(root, "distribution") || mdp_settle(mdp, error));
}

static int length_of(const json_t *array) {
    return (int)min_of((int64_t)json_array_size(array), INT_MAX);
}

static bool decode(json_t *root, Mdp **mdp, Error *error) {
    const json_t *version = json_object_get(root, "version");
    if (version && json_number_value(version) != MDP_VERSION)
        return refuse(error, "this fac reads MDP files of version %d only", MDP_VERSION);
    const json_t *transitions = json_object_get(root, "transitions");
    const json_t *features = json_object_get(root, "features");
    const json_t *gamma = json_object_get(root, "gamma");
    const int states = length_of(transitions);
    const int actions = length_of(json_array_get(transitions, 0));
    const int size = features ? length_of(json_array_get(features, 0)) : states;
    if (actions == 0 || !json_object_get(root, "rewards"))
        return refuse(
            error,
            "an MDP needs \"transitions\" [state][action][next state] and \"rewards\" [state][action]");
    if (size == 0) return refuse(error, "features must hold an array of numbers for each state");
    if (!json_is_number(gamma) || json_number_value(gamma) < 0 || json_number_value(gamma) > 0.999999)
        return refuse(error, "an MDP needs a \"gamma\" from 0 to 0.999999");
    if (json_object_get(root, "behavior") && !json_object_get(root, "behaviour")) {
        json_object_set(root, "behaviour", json_object_get(root, "behavior"));
        json_object_del(root, "behavior");
    }
    *mdp = mdp_new(states, actions, size, json_number_value(gamma), error);
    return *mdp && read_tables(root, *mdp, error);
}

Mdp *mdp_load(const char *path, Error *error) {
    json_t *root =
        file_read_json(path, MAX_FILE_BYTES, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, error);
    Mdp *mdp = nullptr;
    if (root && !decode(root, &mdp, error)) {
        error_prefix(error, "%s", path);
        mdp_destroy(&mdp);
    }
    json_decref(root);
    return mdp;
}

bool mdp_save(const Mdp *mdp, const char *path, Error *error) {
    double observations[MAX_STATES];
    for (int s = 0; s < mdp->states; s++) observations[s] = mdp->observations[s];
    const Tables tables = tables_of(mdp, observations);
    json_t *root = json_pack("{si sf}", "version", MDP_VERSION, "gamma", mdp->gamma);
    for (const Table *table = tables.of; table < tables.of + TABLES; table++)
        json_object_set_new(root, table->key, json_of_array(table->values, table->shape));
    char *text = json_dumps(root, JSON_COMPACT);
    const bool ok = file_replace(path, (Bytes){text, strlen(text)}, 0666, error);
    free(text);
    json_decref(root);
    return ok;
}

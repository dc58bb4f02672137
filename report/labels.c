#include "report/labels.h"

#include "common/config.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

// What a resume may change says where a run went, how far, or what it recorded, and not how it learns.
static bool is_incidental(const char *key) {
    return setting_find(key) && setting_may_change(setting_find(key));
}

static const char *value_of(const Curve *curve, const char *key) {
    const char *value = json_string_value(json_object_get(curve->settings, key));
    return value ? value : "default";
}

// Adds to `keys` the settings of `a` in which `b` differs, other than through their presets.
static void add_differences(json_t *keys, const Curve *a, const Curve *b, bool incidental) {
    const char *key = nullptr;
    json_t *unused = nullptr;
    json_object_foreach(a->settings, key, unused) {
        if (is_incidental(key) != incidental) continue;
        const bool changed_a = json_object_get(a->changed, key);
        const bool changed_b = json_object_get(b->changed, key);
        if (changed_a != changed_b || (changed_a && strcmp(value_of(a, key), value_of(b, key)) != 0))
            json_object_set_new(keys, key, json_true());
    }
}

static json_t *append(json_t *label, const char *key, const char *value) {
    json_t *longer = json_sprintf("%s%s%s=%s", json_string_value(label),
                                  json_string_length(label) ? ", " : "", key, value);
    json_decref(label);
    return longer;
}

// The settings come in their declared order, and then the task's options.
static json_t *make_label(const Curve *curve, json_t *keys) {
    json_t *label = json_string(curve->label);
    if (!curve->settings) return label;
    for (int i = 0; i < setting_count; i++)
        if (json_object_get(keys, settings[i].name))
            label = append(label, settings[i].name, value_of(curve, settings[i].name));
    const char *key = nullptr;
    json_t *unused = nullptr;
    json_object_foreach(keys, key, unused) {
        if (!setting_find(key)) label = append(label, key, value_of(curve, key));
    }
    if (json_string_length(label) == 0) json_string_set(label, "fac");
    return label;
}

// The first curve that was offered with this name, which is taken over.
static const Curve *first_of(json_t *firsts, json_t *name, const Curves *curves, size_t index) {
    if (!json_object_get(firsts, json_string_value(name)))
        json_object_set_new(firsts, json_string_value(name), json_integer((json_int_t)index));
    const json_int_t first = json_integer_value(json_object_get(firsts, json_string_value(name)));
    json_decref(name);
    return &curves->items[first];
}

// Compares each run with the first of its task and label. Incidental settings are compared only between runs
// that would otherwise be one seed twice, since those were made to compare them.
static void find_keys(json_t *keys_by_label, const Curves *curves, bool incidental) {
    json_t *firsts = json_object();
    json_t *before = json_deep_copy(keys_by_label);
    for (size_t i = 0; i < curves->count; i++) {
        const Curve *curve = &curves->items[i];
        if (!curve->settings) continue;
        if (!json_object_get(keys_by_label, curve->label))
            json_object_set_new(keys_by_label, curve->label, json_object());
        json_t *label = make_label(curve, json_object_get(before, curve->label));
        json_t *name =
            json_sprintf("%s\n%s\n%s", curve->task, json_string_value(label), incidental ? curve->seed : "");
        const Curve *first = first_of(firsts, name, curves, i);
        add_differences(json_object_get(keys_by_label, curve->label), curve, first, incidental);
        add_differences(json_object_get(keys_by_label, curve->label), first, curve, incidental);
        json_decref(label);
    }
    json_decref(firsts);
    json_decref(before);
}

static bool add_chosen(json_t *keys, const Curves *curves, const char *typed, Error *error) {
    Nearest nearest = {.typed = typed};
    nearest_offer(&nearest, "seed");
    for (size_t i = 0; i < curves->count && !text_same_name(typed, nearest.best); i++) {
        const char *key = nullptr;
        json_t *unused = nullptr;
        json_object_foreach(curves->items[i].settings, key, unused) nearest_offer(&nearest, key);
    }
    if (!text_same_name(typed, nearest.best))
        return refuse(error, "--by: no run has a setting '%s'; the nearest is '%s'", typed, nearest.best);
    json_object_set_new(keys, nearest.best, json_true());
    return true;
}

static json_t *chosen_keys(const Curves *curves, const char *by, Error *error) {
    json_t *keys = json_object();
    char *list = memory_copy_text(by);
    char *rest = nullptr;
    bool ok = true;
    for (const char *key = strtok_r(list, ", ", &rest); ok && key; key = strtok_r(nullptr, ", ", &rest))
        ok = add_chosen(keys, curves, key, error);
    free(list);
    if (!ok) json_decref(keys);
    return ok ? keys : nullptr;
}

json_t *labels_make(const Curves *curves, const char *by, Error *error) {
    json_t *chosen = by ? chosen_keys(curves, by, error) : nullptr;
    if (by && !chosen) return nullptr;
    const bool by_seed = chosen && json_object_del(chosen, "seed") == 0;
    json_t *keys_by_label = json_object();
    for (int pass = 0; !by && pass < 2; pass++) find_keys(keys_by_label, curves, pass == 1);

    json_t *labels = json_array();
    for (const Curve *curve = curves->items; curve < curves->items + curves->count; curve++) {
        json_t *label = make_label(curve, by ? chosen : json_object_get(keys_by_label, curve->label));
        json_array_append_new(labels, by_seed && *curve->seed ? append(label, "seed", curve->seed) : label);
    }
    json_decref(keys_by_label);
    json_decref(chosen);
    return labels;
}

#include "actor/tasks/robot/reading.h"

#include "common/text.h"

#include <string.h>

enum { MAX_NAMES = 1024, MAX_NAME = 24 }; // two names fit in that of a metric

static int find(const char *const *names, Nearest *nearest) {
    for (int i = 0; names[i]; i++) {
        if (text_same_name(nearest->typed, names[i])) return i;
        nearest_offer(nearest, names[i]);
    }
    return -1;
}

bool read_mapping(const Node *node, const char *const *keys, Error *error) {
    if (!node) return true;
    if (node->kind == NODE_LIST || *node->text)
        return node_refuse(node, error, "%s must be lines of 'name: value'", node->key);
    for (int i = 0; keys && i < node->count; i++) {
        const Node *entry = &node->items[i];
        Nearest nearest = {.typed = entry->key};
        if (find(keys, &nearest) >= 0) continue;
        if (strpbrk(entry->key, "()"))
            return node_refuse(entry, error, "between { and }, a value with a comma in it needs quotes");
        return node_refuse(entry, error, "unknown key '%s' in %s; the nearest is '%s'", entry->key, node->key,
                           nearest.best);
    }
    return true;
}

bool read_names(const Node *node, Error *error) {
    if (!read_mapping(node, nullptr, error)) return false;
    if (list_length(node) > MAX_NAMES)
        return node_refuse(node, error, "%s has more than %d names", node->key, MAX_NAMES);
    for (int i = 0; i < list_length(node); i++) {
        const char *name = node->items[i].key;
        const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
        if (name[length] || length > MAX_NAME || *name <= '9')
            return node_refuse(&node->items[i], error,
                               "'%s' cannot be a name: use a letter, then up to %d letters, digits or '_'",
                               name, MAX_NAME - 1);
    }
    return true;
}

bool read_required(const Node *map, const char *key, const char *example, const Node **found, Error *error) {
    *found = node_find(map, key);
    return (*found && list_length(*found) > 0) ||
           node_refuse(*found ? *found : map, error, "%s needs '%s', as in '%s: %s'", map->key, key, key,
                       example);
}

bool read_text(const Node *node, const char **text, Error *error) {
    if (!node) return true;
    *text = node->text;
    return *node->text || node_refuse(node, error, "%s must be one plain value", node->key);
}

bool read_choice(const Node *node, const char *const *choices, int *index, Error *error) {
    Nearest nearest = {0};
    if (!node) return true;
    if (!read_text(node, &nearest.typed, error)) return false;
    *index = find(choices, &nearest);
    return *index >= 0 || node_refuse(node, error, "unknown %s '%s'; the nearest is '%s'", node->key,
                                      node->text, nearest.best);
}

bool read_number(const Node *node, double low, double high, double *out, Error *error) {
    if (!node) return true;
    if (node->kind != NODE_TEXT) return node_refuse(node, error, "%s must be one number", node->key);
    return text_to_real(node->key, node->text, low, high, out, error) || node_blame(node, error);
}

bool read_range(const Node *node, double low, double high, Range *out, Error *error) {
    if (!node) return true;
    if (node->kind == NODE_MAP || (node->kind == NODE_LIST && node->count != 2))
        return node_refuse(node, error, "%s must be [low, high], or one number", node->key);
    return read_number(list_item(node, 0), low, high, &out->low, error) &&
           read_number(list_item(node, 1), low, high, &out->high, error) &&
           (out->low <= out->high || node_refuse(node, error, "%s must be [low, high], and %g is above %g",
                                                 node->key, out->low, out->high));
}

bool read_entry(const Node *node, const char *const *keys, const Node **main, Error *error) {
    *main = node;
    return node->kind != NODE_MAP ||
           (read_mapping(node, keys, error) && read_required(node, keys[0], "...", main, error));
}

int list_length(const Node *node) {
    if (!node) return 0;
    return node->kind == NODE_TEXT ? *node->text != '\0' : node->count;
}

const Node *list_item(const Node *node, int index) {
    return node->kind == NODE_TEXT ? node : &node->items[index];
}

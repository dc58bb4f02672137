#include "common/config_file.h"

#include "common/document.h"
#include "common/file.h"
#include "common/log.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#define FORMAT_VERSION "3"
#define READ_FORMATS "1|2|" FORMAT_VERSION
enum { MAX_ENTRIES = 256 };

static bool is_flat(const Node *map, Error *error) {
    if (map->kind == NODE_TEXT && *map->text)
        return node_refuse(map, error, "expected 'setting: value', not '%s'", map->text);
    if (map->count > MAX_ENTRIES)
        return node_refuse(&map->items[MAX_ENTRIES], error, "more than %d settings", MAX_ENTRIES);
    for (int i = 0; i < map->count; i++)
        if (map->kind != NODE_MAP || map->items[i].kind != NODE_TEXT)
            return node_refuse(&map->items[i], error,
                               "expected 'setting: value'; a setting takes one plain value, and the task's "
                               "options are written 'task.option: value'");
    return true;
}

static bool apply(Config *config, const Node *entry, Error *error) {
    if (!text_same_name(entry->key, "format")) return config_set(config, entry->key, entry->text, error);
    const int format = text_find_choice(READ_FORMATS, entry->text) + 1;
    if (format == 0)
        return refuse(error, "this is format %s, and this fac reads formats 1 to " FORMAT_VERSION,
                      entry->text);
    bool ok = true;
    for (const Setting *setting = settings; ok && setting < settings + setting_count; setting++)
        ok = setting->first_format <= format || config_set_default(config, setting->name, "0", error);
    return ok;
}

// The preset goes first, wherever it stands.
static bool start_from_preset(Config *config, const Node *own, const char *preset, Error *error) {
    if (own && !preset) return config_from_preset(config, own->text, error) || node_blame(own, error);
    if (own && !text_same_name(preset, own->text))
        log_line("the settings file is for the preset '%s'; whatever it sets overrides '%s'", own->text,
                 preset);
    return config_from_preset(config, preset ? preset : "default", error);
}

// `fresh` is false for an overlay.
static bool apply_file(Config *config, const char *path, bool fresh, const char *preset, Error *error) {
    Bytes bytes;
    if (!file_read(path, DOCUMENT_MAX_BYTES, &bytes, error)) return false;
    Node root;
    bool ok = document_parse(&root, bytes, path, "the file", error) && is_flat(&root, error);
    const Node *own = fresh ? node_find(&root, "preset") : nullptr;
    ok = ok && (!fresh || start_from_preset(config, own, preset, error));
    for (int i = 0; ok && i < root.count; i++)
        ok = &root.items[i] == own || apply(config, &root.items[i], error) ||
             node_blame(&root.items[i], error);
    document_clear(&root);
    free(bytes.data);
    return ok;
}

bool config_file_load(Config *config, const char *path, const char *preset, Error *error) {
    return apply_file(config, path, true, preset, error);
}

bool config_file_overlay(Config *config, const char *path, Error *error) {
    return apply_file(config, path, false, nullptr, error);
}

static bool add_entry(yaml_document_t *document, int mapping, const char *key, const char *value) {
    const int k = yaml_document_add_scalar(document, nullptr, (yaml_char_t *)key, -1, YAML_ANY_SCALAR_STYLE);
    const int v =
        yaml_document_add_scalar(document, nullptr, (yaml_char_t *)value, -1, YAML_ANY_SCALAR_STYLE);
    return k && v && yaml_document_append_mapping_pair(document, mapping, k, v);
}

static bool add_entries(yaml_document_t *document, const Config *config) {
    const int mapping = yaml_document_add_mapping(document, nullptr, YAML_BLOCK_MAPPING_STYLE);
    bool ok = mapping && add_entry(document, mapping, "format", FORMAT_VERSION) &&
              add_entry(document, mapping, "task", config->task.name);
    for (int i = 0; ok && i < config->task.option_count; i++) {
        const Assignment *option = &config->task.options[i];
        char key[sizeof option->key + 5];
        snprintf(key, sizeof key, "task.%s", option->key);
        ok = add_entry(document, mapping, key, option->value);
    }
    if (*config->demos) ok = ok && add_entry(document, mapping, "demos", config->demos);
    if (*config->init) ok = ok && add_entry(document, mapping, "init", config->init);
    for (int i = 0; ok && i < setting_count; i++) {
        char value[SETTING_TEXT_SIZE];
        config_get(config, &settings[i], value);
        ok = add_entry(document, mapping, settings[i].name, value);
    }
    return ok;
}

bool config_file_encode(const Config *config, Bytes *out, Error *error) {
    yaml_document_t document;
    yaml_document_initialize(&document, nullptr, nullptr, nullptr, true, true);
    if (!add_entries(&document, config)) {
        yaml_document_delete(&document);
        return refuse(error, "the task's name and options, demos and init must be UTF-8");
    }
    *out = (Bytes){memory_new(DOCUMENT_MAX_BYTES, 1), 0};
    yaml_emitter_t emitter;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_output_string(&emitter, out->data, DOCUMENT_MAX_BYTES, &out->size);
    const bool ok = (yaml_emitter_dump(&emitter, &document) && yaml_emitter_flush(&emitter)) ||
                    fail(error, "cannot write the settings as YAML: %s", emitter.problem);
    yaml_emitter_delete(&emitter);
    if (!ok) free(out->data);
    return ok;
}

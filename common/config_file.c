#include "common/config_file.h"

#include "common/file.h"
#include "common/log.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#define FORMAT_VERSION "1"
enum { MAX_BYTES = 1 << 20, MAX_ENTRIES = 256 };

typedef struct {
    Assignment entries[MAX_ENTRIES];
    size_t lines[MAX_ENTRIES];
    int count;
    bool in_mapping;
    bool has_key; // entries[count] waits for its value
} Reader;

static bool take_scalar(Reader *reader, const yaml_event_t *event, Error *error) {
    const char *text = (const char *)event->data.scalar.value;
    if (!reader->in_mapping) return !*text || refuse(error, "expected 'setting: value', not '%s'", text);
    if (reader->count == MAX_ENTRIES) return refuse(error, "more than %d settings", MAX_ENTRIES);
    Assignment *entry = &reader->entries[reader->count];
    reader->has_key = !reader->has_key;
    if (!reader->has_key) {
        reader->count++;
        return assignment_set(entry, entry->key, text, error);
    }
    for (int i = 0; i < reader->count; i++)
        if (text_same_name(reader->entries[i].key, text))
            return refuse(error, "'%s' was already set on line %zu", text, reader->lines[i]);
    reader->lines[reader->count] = event->start_mark.line + 1;
    return assignment_set(entry, text, "", error);
}

static bool take_event(Reader *reader, const yaml_event_t *event, Error *error) {
    if (event->type == YAML_SCALAR_EVENT) return take_scalar(reader, event, error);
    if (event->type == YAML_SEQUENCE_START_EVENT || event->type == YAML_ALIAS_EVENT ||
        (event->type == YAML_MAPPING_START_EVENT && reader->in_mapping))
        return refuse(error, "expected 'setting: value'; a setting takes one plain value, and the task's "
                             "options are written 'task.option: value'");
    if (event->type == YAML_MAPPING_START_EVENT) reader->in_mapping = true;
    if (event->type == YAML_MAPPING_END_EVENT) reader->in_mapping = false;
    return true;
}

static bool read_entries(Reader *reader, const char *path, Error *error) {
    Bytes bytes;
    if (!file_read(path, MAX_BYTES, &bytes, error)) return false;
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, bytes.data, bytes.size);
    bool ok = true;
    for (bool ended = false; ok && !ended;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            ok = refuse(error, "%s:%zu: not valid YAML: %s", path, parser.problem_mark.line + 1,
                        parser.problem);
            break;
        }
        ok = take_event(reader, &event, error);
        if (!ok) error_prefix(error, "%s:%zu", path, event.start_mark.line + 1);
        ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    free(bytes.data);
    return ok;
}

// `fresh` is false for an overlay.
static bool apply(Config *config, const Assignment *entry, bool fresh, const char *preset, Error *error) {
    if (text_same_name(entry->key, "format"))
        return strcmp(entry->value, FORMAT_VERSION) == 0 ||
               refuse(error, "this is format %s, and this fac reads format " FORMAT_VERSION, entry->value);
    if (!fresh || !text_same_name(entry->key, "preset"))
        return config_set(config, entry->key, entry->value, error);
    if (!preset) return config_from_preset(config, entry->value, error);
    if (!text_same_name(preset, entry->value))
        log_line("the settings file is for the preset '%s'; whatever it sets overrides '%s'", entry->value,
                 preset);
    return true;
}

static bool apply_file(Config *config, const char *path, bool fresh, const char *preset, Error *error) {
    Reader *reader = memory_new(1, sizeof *reader);
    bool ok = read_entries(reader, path, error);

    // The preset goes first, wherever it stands.
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; ok && i < reader->count; i++) {
            if (text_same_name(reader->entries[i].key, "preset") != (pass == 0)) continue;
            ok = apply(config, &reader->entries[i], fresh, preset, error);
            if (!ok) error_prefix(error, "%s:%zu", path, reader->lines[i]);
        }
    free(reader);
    return ok;
}

bool config_file_load(Config *config, const char *path, const char *preset, Error *error) {
    return config_from_preset(config, preset ? preset : "default", error) &&
           apply_file(config, path, true, preset, error);
}

bool config_file_overlay(Config *config, const char *path, Error *error) {
    return apply_file(config, path, false, NULL, error);
}

static bool add_entry(yaml_document_t *document, int mapping, const char *key, const char *value) {
    const int k = yaml_document_add_scalar(document, NULL, (yaml_char_t *)key, -1, YAML_ANY_SCALAR_STYLE);
    const int v = yaml_document_add_scalar(document, NULL, (yaml_char_t *)value, -1, YAML_ANY_SCALAR_STYLE);
    return k && v && yaml_document_append_mapping_pair(document, mapping, k, v);
}

static bool add_entries(yaml_document_t *document, const Config *config) {
    const int mapping = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
    bool ok = mapping && add_entry(document, mapping, "format", FORMAT_VERSION) &&
              add_entry(document, mapping, "task", config->task.name);
    for (int i = 0; ok && i < config->task.option_count; i++) {
        const Assignment *option = &config->task.options[i];
        char key[sizeof option->key + 5];
        snprintf(key, sizeof key, "task.%s", option->key);
        ok = add_entry(document, mapping, key, option->value);
    }
    for (int i = 0; ok && i < setting_count; i++) {
        char value[SETTING_TEXT_SIZE];
        config_get(config, &settings[i], value);
        ok = add_entry(document, mapping, settings[i].name, value);
    }
    return ok;
}

bool config_file_encode(const Config *config, Bytes *out, Error *error) {
    yaml_document_t document;
    yaml_document_initialize(&document, NULL, NULL, NULL, true, true);
    if (!add_entries(&document, config)) {
        yaml_document_delete(&document);
        return refuse(error, "the task's name and options must be UTF-8");
    }
    *out = (Bytes){memory_new(MAX_BYTES, 1), 0};
    yaml_emitter_t emitter;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_output_string(&emitter, out->data, MAX_BYTES, &out->size);
    const bool ok = (yaml_emitter_dump(&emitter, &document) && yaml_emitter_flush(&emitter)) ||
                    fail(error, "cannot write the settings as YAML: %s", emitter.problem);
    yaml_emitter_delete(&emitter);
    if (!ok) free(out->data);
    return ok;
}

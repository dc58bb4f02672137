#include "common/config_file.h"
#include "common/file.h"
#include "common/text.h"
#include "report/reading.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_BYTES = 1 << 30 };

static void add_setting(Curve *curve, const char *key, const char *value, bool changed) {
    char *name = text_printable_copy(key);
    char *text = text_printable_copy(value);
    json_object_set_new(curve->settings, name, json_string(text));
    if (changed) json_object_set_new(curve->changed, name, json_true());
    free(name);
    free(text);
}

static void add_settings(Curve *curve, const Config *config) {
    char value[SETTING_TEXT_SIZE];
    char usual[SETTING_TEXT_SIZE];
    Config preset;
    Error unused;
    config_get(config, setting_find("preset"), value);
    config_from_preset(&preset, value, &unused);
    config_resolve(&preset, &unused);

    curve->settings = json_object();
    curve->changed = json_object();
    for (const Setting *setting = settings; setting < settings + setting_count; setting++) {
        if (strcmp(setting->name, "seed") == 0) continue;
        config_get(config, setting, value);
        config_get(&preset, setting, usual);
        add_setting(curve, setting->name, value,
                    strcmp(value, usual) != 0 || strcmp(setting->name, "preset") == 0);
    }
    add_setting(curve, "demos", *config->demos ? config->demos : "none", *config->demos);
    add_setting(curve, "init", *config->init ? config->init : "none", *config->init);
    for (int i = 0; i < config->task.option_count; i++) {
        const Assignment *option = &config->task.options[i];
        char key[sizeof option->key + 5];
        snprintf(key, sizeof key, "task.%s", option->key);
        add_setting(curve, key, option->value, true);
    }
}

static void take_line(Reading *reading, Curve *curve, const char *metric, json_t *line) {
    const json_t *x = json_object_get(line, reading->x);
    const json_t *y = json_object_get(line, metric);
    if (json_is_number(x) && json_is_number(y)) {
        // A later line replaces what it goes back over.
        const Point point = {json_number_value(x), json_number_value(y)};
        while (curve->count > 0 && curve->points[curve->count - 1].x >= point.x) curve->count--;
        curve_append(curve, point);
    }
    if (curve->count > 0) return;
    const char *key = nullptr;
    json_t *value = nullptr;
    json_object_foreach(line, key, value) {
        if (json_is_number(value)) json_object_set_new(reading->metrics, key, json_true());
    }
}

static bool read_lines(Reading *reading, Curve *curve, const char *path, Bytes bytes, Error *error) {
    const char *metric = reading_metric(reading);
    if (strcmp(metric, "reward") == 0) metric = RETURN_METRIC;
    const char *end = (const char *)bytes.data + bytes.size;
    const char *start = bytes.data;
    if (bytes.size >= 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0) start += 3;
    for (size_t number = 1; start < end; number++) {
        const char *newline = memchr(start, '\n', (size_t)(end - start));
        const size_t length = (size_t)((newline ? newline : end) - start);
        // Parsing is most of the time, and most lines lack an evaluation.
        const bool wanted = curve->count == 0 || memmem(start, length, metric, strlen(metric));
        if (wanted && length > 1) {
            json_error_t problem;
            json_t *line = json_loadb(start, length, 0, &problem);
            // A last line without its newline may be still being written, or cut.
            if (!line && newline)
                return refuse(error, "%s:%zu: not valid JSON: %s", path, number, problem.text);
            take_line(reading, curve, metric, line);
            json_decref(line);
        }
        start = newline ? newline + 1 : end;
    }
    return true;
}

bool read_run(Reading *reading, const char *folder, const char *label, Error *error) {
    char path[PATH_MAX];
    Config config;
    Bytes bytes;
    if (!file_join(path, folder, "config.yaml", error) || !config_file_load(&config, path, nullptr, error) ||
        !file_join(path, folder, "metrics.jsonl", error) || !file_read(path, MAX_BYTES, &bytes, error))
        return false;
    char seed[SETTING_TEXT_SIZE];
    config_get(&config, setting_find("seed"), seed);
    // Python's fac.train leaves the environment in each run's own folder.
    const char *task = file_has_ending(config.task.name, ".pickle") ? "Python environment" : config.task.name;
    Curve *curve = curves_add(&reading->curves, folder, label ? label : "", task, seed);
    add_settings(curve, &config);
    const bool ok = read_lines(reading, curve, path, bytes, error);
    free(bytes.data);
    return ok;
}

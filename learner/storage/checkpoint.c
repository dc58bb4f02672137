#include "learner/storage/checkpoint.h"

#include "common/log.h"
#include "common/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MOST_ROUNDS ((int64_t)1 << 40)

static json_t *fixed_settings(const Config *config) {
    json_t *fixed = json_pack("{ss}", "task", config->task.name);
    if (*config->demos) json_object_set_new(fixed, "demos", json_string(config->demos));
    if (*config->init) json_object_set_new(fixed, "init", json_string(config->init));
    for (int i = 0; i < config->task.option_count; i++) {
        char key[sizeof config->task.options->key + 5];
        snprintf(key, sizeof key, "task.%s", config->task.options[i].key);
        json_object_set_new(fixed, key, json_string(config->task.options[i].value));
    }
    for (const Setting *setting = settings; setting < settings + setting_count; setting++) {
        char value[SETTING_TEXT_SIZE];
        config_get(config, setting, value);
        if (!setting_may_change(setting)) json_object_set_new(fixed, setting->name, json_string(value));
    }
    return fixed;
}

static const char *text_or_unset(const json_t *json) {
    return json_is_string(json) ? json_string_value(json) : "not set";
}

// A run from before a setting existed had it off, or at its default.
static void complete_settings(json_t *stored) {
    for (const Setting *setting = settings; setting < settings + setting_count; setting++)
        if (!setting_may_change(setting) && !json_object_get(stored, setting->name))
            json_object_set_new(stored, setting->name,
                                json_string(setting->first_format ? "0" : setting->initial));
}

static bool check_settings(json_t *stored, const Config *config, Error *error) {
    json_t *asked = fixed_settings(config);
    json_t *either = json_copy(asked);
    json_object_update(either, stored);
    const char *key = nullptr;
    const json_t *value = nullptr;
    bool ok = true;
    json_object_foreach(either, key, value) {
        const json_t *was = json_object_get(stored, key);
        const json_t *now = json_object_get(asked, key);
        if (!ok || json_equal(was, now)) continue;
        ok = refuse(error, "%s is %s in this run, and cannot become %s; start a new run for that", key,
                    text_or_unset(was), text_or_unset(now));
    }
    json_decref(either);
    json_decref(asked);
    return ok;
}

static void keep_counts(Checkpoint *c, State *state) {
    state_keep_count(state, "run.id", &c->id, 0, INT64_MAX);
    state_keep_count(state, "run.version", &c->version, 0, MOST_ROUNDS);
    state_keep_count(state, "run.gathered", &c->gathered, c->version, MOST_ROUNDS);
}

void checkpoint_save(Checkpoint *c, const Config *config, State *state) {
    json_t *about = json_pack("{so so}", "settings", fixed_settings(config), "description",
                              description_to_json(&c->task));
    state_keep_json(state, "run.about", &about);
    keep_counts(c, state);
    json_decref(about);
}

bool checkpoint_restore(Checkpoint *c, const Config *config, Error *error) {
    json_t *about = nullptr;
    state_keep_json(c->state, "run.about", &about);
    keep_counts(c, c->state);
    c->settings = json_incref(json_object_get(about, "settings"));
    complete_settings(c->settings);
    const bool ok = state_check(c->state, error) && (!config || check_settings(c->settings, config, error)) &&
                    description_from_json(&c->task, json_object_get(about, "description"), error);
    json_decref(about);
    return ok;
}

void checkpoint_clear(Checkpoint *checkpoint) {
    state_destroy(&checkpoint->state);
    description_clear(&checkpoint->task);
    json_decref(checkpoint->settings);
    *checkpoint = (Checkpoint){0};
}

// Damage after the checkpoint's own rounds is a torn tail, which can be played again.
static bool check_log(Checkpoint *c, const char *run, const Config *config, Error *error) {
    const Plan plan = plan_new(config);
    c->logged = plan_replay_start(&plan, c->version);
    JournalReader *reader = journal_reader_new((JournalOf){run, c->id, &plan, &c->task}, c->logged, error);
    if (!reader) return false;
    Round *round = nullptr;
    bool whole = journal_read(reader, &round, error);
    for (; round; whole = journal_read(reader, &round, error)) {
        round_destroy(&round);
        c->logged++;
    }
    journal_reader_destroy(&reader);
    if (!whole && (c->logged < c->gathered || error->status == STATUS_BAD_INPUT)) return false;
    if (c->logged < c->gathered)
        return fail(error, "%s/%s lacks round %" PRId64, run, JOURNAL_SERIES.folder, c->logged);
    if (!whole) log_line("dropping the log's torn tail: %s", error->message);
    return true;
}

// Damage fails. What no other checkpoint would cure is refused.
static bool try_one(Checkpoint *c, const char *path, const char *run, const Config *config, Error *error) {
    Bytes bytes;
    if (!file_read(path, SIZE_MAX, &bytes, error)) {
        error->status = STATUS_FAILED;
        return false;
    }
    c->state = state_decode(bytes, error);
    if (!c->state) error_prefix(error, "%s", path);
    return c->state && checkpoint_restore(c, config, error) && (!config || check_log(c, run, config, error));
}

bool checkpoint_exists(const char *run) {
    Series files;
    const bool listed = series_list(&files, run, CHECKPOINT_SERIES, &(Error){0});
    free(files.numbers);
    return !listed || files.count > 0;
}

bool checkpoint_find(Checkpoint *c, const char *run, const Config *config, Error *error) {
    *c = (Checkpoint){0};
    Series files;
    bool ok = series_list(&files, run, CHECKPOINT_SERIES, error);
    for (size_t i = files.count; i-- > 0;) {
        char path[PATH_MAX];
        ok = try_one(c, series_path(path, run, CHECKPOINT_SERIES, files.numbers[i]), run, config, error);
        if (ok || error->status == STATUS_BAD_INPUT) break;
        checkpoint_clear(c);
        if (i > 0) {
            log_line("the newest checkpoint cannot be used, so trying the one before: %s", error->message);
            continue;
        }
        error_prefix(error, "the run is damaged, and has been left as it is");
        error->status = STATUS_BAD_INPUT;
    }
    free(files.numbers);
    return ok;
}

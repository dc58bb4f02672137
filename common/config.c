#include "common/config.h"

#include "common/memory.h"
#include "common/numbers.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const Setting settings[] = {
#define SETTING(key, text, kind, ...)                                                                        \
    {.name = #key, .initial = text, .offset = offsetof(Config, key), .type = kind, __VA_ARGS__},
#define NUMBER(key, text, kind, least, most, ...)                                                            \
    SETTING(key, text, kind, .low = least, .high = most, .help = __VA_ARGS__)
#define INTEGER(key, text, ...) NUMBER(key, text, SETTING_INTEGER, __VA_ARGS__)
#define REAL(key, text, ...) NUMBER(key, text, SETTING_REAL, __VA_ARGS__)
#define SWITCH(key, text, ...)                                                                               \
    SETTING(key, text, SETTING_SWITCH, .choices = "false|true", .help = __VA_ARGS__)
#define CHOICE(key, text, among, ...)                                                                        \
    SETTING(key, text, SETTING_CHOICE, .choices = among, .help = __VA_ARGS__)
#include "common/settings.def"
};
const int setting_count = COUNT(settings);
static_assert(COUNT(settings) <= MAX_SETTINGS, "Config.given is too short");

// Where each preset differs from `default`.
static const struct {
    const char *presets, *key, *value;
} overrides[] = {
    {"paper|rlpd|sac", "envs", "4"},
    {"paper|rlpd", "action_repeat", "1"},
    {"paper|rlpd", "steps_per_iteration", "0"},
    {"paper|rlpd", "round_iterations", "10"},
    {"paper|rlpd|sac", "short_episodes", "0"},
    {"paper", "noise", "0"},
    {"paper", "noise_variety", "0"},
    {"paper|rlpd", "replay_size", "100000"},
    {"paper|rlpd|sac", "recency", "1"},
    {"paper|rlpd|sac", "return_steps", "1"},
    {"paper|rlpd", "members", "10"},
    {"paper|rlpd|sac", "actor_hidden", "256"},
    {"paper|rlpd|sac", "critic_hidden", "256"},
    {"paper|rlpd|sac", "sa_code", "64"},
    {"paper", "actor_code", "128"},
    {"paper", "probes", "512"},
    {"paper", "encoder_layers", "4"},
    {"paper|rlpd|sac", "actor_norm", "false"},
    {"paper", "bins", "1"},
    {"paper|rlpd|sac", "batch", "256"},
    {"paper", "pairing", "cross"},
    {"paper", "critic_updates", "3"},
    {"paper|rlpd|sac", "learning_rate", "0.0003"},
    {"paper|rlpd|sac", "rate_decay", "0"},
    {"paper|rlpd|sac", "averaging", "0"},
    {"paper|rlpd|sac", "tau", "0.005"},
    {"paper", "bootstrap", "own"},
    {"paper", "optimism", "0"},
    {"paper", "target_noise", "0"},
    {"paper", "saturation", "0"},
    {"paper", "dynamics", "0"},
    {"rlpd|sac", "algorithm", "soft"},
    {"rlpd|sac", "noise_correlation", "0"},
    {"rlpd", "critic_updates", "10"},
    {"rlpd", "critic_norm", "true"},
    {"rlpd", "deep_critic", "true"},
    {"rlpd", "actor_value", "mean"},
    {"rlpd", "target_entropy", "-0.5"},
    {"sac", "steps_per_iteration", "1"},
    {"throughput", "envs", "64"},
    {"throughput", "batch", "512"},
    {"throughput", "steps_per_iteration", "20"},
};

const Setting *setting_find(const char *name) {
    for (int i = 0; i < setting_count; i++)
        if (text_same_name(name, settings[i].name)) return &settings[i];
    return nullptr;
}

bool setting_may_change(const Setting *setting) {
    return setting->offset >= offsetof(Config, frames);
}

static bool parse(Config *config, const Setting *setting, const char *text, Error *error) {
    void *field = (char *)config + setting->offset;
    if (setting->type == SETTING_INTEGER)
        return text_to_integer(setting->name, text, setting->low, setting->high, field, error);
    if (setting->type == SETTING_REAL)
        return text_to_real(setting->name, text, setting->low, setting->high, field, error);

    const bool is_switch = setting->type == SETTING_SWITCH;
    const int index = text_find_choice(is_switch ? "false|true|no|yes|off|on|0|1" : setting->choices, text);
    if (index < 0)
        return refuse(error, "%s must be one of %s, not '%s'", setting->name, setting->choices, text);
    if (is_switch)
        *(bool *)field = index % 2;
    else
        *(int *)field = index;
    return true;
}

void config_get(const Config *config, const Setting *setting, char text[SETTING_TEXT_SIZE]) {
    const void *field = (const char *)config + setting->offset;
    switch (setting->type) {
    case SETTING_INTEGER:
        snprintf(text, SETTING_TEXT_SIZE, "%" PRId64, *(const int64_t *)field);
        break;
    case SETTING_REAL:
        text_from_real(*(const double *)field, text, SETTING_TEXT_SIZE);
        break;
    case SETTING_SWITCH:
        text_nth_choice(setting->choices, *(const bool *)field, text, SETTING_TEXT_SIZE);
        break;
    case SETTING_CHOICE:
        text_nth_choice(setting->choices, *(const int *)field, text, SETTING_TEXT_SIZE);
        break;
    }
}

static bool copy_within(char *to, size_t size, const char *text, Error *error) {
    if (strlen(text) >= size) return refuse(error, "'%.40s...' is longer than %zu bytes", text, size - 1);
    memmove(to, text, strlen(text) + 1);
    return true;
}

bool assignment_set(Assignment *assignment, const char *key, const char *value, Error *error) {
    return copy_within(assignment->key, sizeof assignment->key, key, error) &&
           copy_within(assignment->value, sizeof assignment->value, value, error);
}

bool task_spec_set_name(TaskSpec *task, const char *name, Error *error) {
    return copy_within(task->name, sizeof task->name, name, error);
}

bool task_spec_set_option(TaskSpec *task, const char *key, const char *value, Error *error) {
    int i = 0;
    while (i < task->option_count && !text_same_name(task->options[i].key, key)) i++;
    if (i == MAX_TASK_OPTIONS) return refuse(error, "a task takes at most %d options", MAX_TASK_OPTIONS);
    const char *earlier = i < task->option_count ? task->options[i].key : key;
    if (strcasecmp(earlier, key) == 0 && strcmp(earlier, key) != 0) // to an environment, M and m may be two
        return refuse(error, "task.%s and task.%s count as one option; give one, or rename one", earlier,
                      key);
    if (!assignment_set(&task->options[i], key, value, error)) return false;
    if (i == task->option_count) task->option_count++;
    return true;
}

static bool set_path(char *path, size_t size, const char *key, const char *value, Error *error) {
    return (size_t)snprintf(path, size, "%s", value) < size ||
           refuse(error, "%s must be a path of at most %zu bytes", key, size - 1);
}

bool config_set(Config *config, const char *key, const char *value, Error *error) {
    if (text_same_name(key, "demos")) return set_path(config->demos, sizeof config->demos, key, value, error);
    if (text_same_name(key, "init")) return set_path(config->init, sizeof config->init, key, value, error);
    if (text_same_name(key, "task")) return task_spec_set_name(&config->task, value, error);
    if (strncasecmp(key, "task.", 5) == 0) return task_spec_set_option(&config->task, key + 5, value, error);
    const Setting *setting = setting_find(key);
    if (setting) config->given[setting - settings] = true;
    if (setting) return parse(config, setting, value, error);

    Nearest nearest = {.typed = key};
    nearest_offer(&nearest, "task");
    nearest_offer(&nearest, "demos");
    nearest_offer(&nearest, "init");
    for (int i = 0; i < setting_count; i++) nearest_offer(&nearest, settings[i].name);
    return refuse(error, "unknown setting '%s'; the nearest is '%s' (`fac train --help` lists them)", key,
                  nearest.best);
}

bool config_set_default(Config *config, const char *key, const char *value, Error *error) {
    const Setting *setting = setting_find(key);
    return (setting && config->given[setting - settings]) || config_set(config, key, value, error);
}

bool config_from_preset(Config *config, const char *preset, Error *error) {
    *config = (Config){0};
    bool ok = true;
    for (int i = 0; ok && i < setting_count; i++)
        ok = parse(config, &settings[i], settings[i].initial, error);
    ok = ok && config_set(config, "preset", preset, error);
    for (int i = 0; ok && i < COUNT(overrides); i++)
        if (text_find_choice(overrides[i].presets, preset) >= 0)
            ok = config_set(config, overrides[i].key, overrides[i].value, error);
    return ok;
}

void config_fit_task(Config *config, int action_count) {
    int64_t *const widths[] = {&config->actor_hidden, &config->critic_hidden, &config->sa_code};
    for (int i = 0; i < COUNT(widths); i++)
        if (*widths[i] == 0) *widths[i] = action_count > 16 ? 256 : 128;
}

int config_actors(const Config *config) {
    return config->algorithm == ALGORITHM_SOFT ? 1 : (int)config->members;
}

bool config_ignores(const Config *config, const Setting *setting) {
    const char *mark = strstr(setting->help, " only: ");
    char algorithm[SETTING_TEXT_SIZE];
    config_get(config, setting_find("algorithm"), algorithm);
    return mark && strncmp(setting->help, algorithm, (size_t)(mark - setting->help)) != 0;
}

static bool resolve_soft(Config *config, Error *error) {
    config->target_critics = min_of(config->target_critics, config->members);
    return config->batch >= config->members ||
           refuse(error, "with algorithm=soft, batch must be at least members = %" PRId64, config->members);
}

bool config_resolve(Config *config, Error *error) {
    if (config->steps_per_iteration == 0) config->steps_per_iteration = (double)config->envs;
    config->eval_episodes = max_of(config->eval_episodes, config_actors(config));
    if (config->algorithm == ALGORITHM_SOFT && !resolve_soft(config, error)) return false;
    if (config->algorithm == ALGORITHM_FUNCTIONAL && config->pairing == PAIRING_SHARE) {
        const int64_t most = (int64_t)setting_find("batch")->high / config->members * config->members;
        config->batch = min_of(round_up(config->batch, config->members), most);
    }
    if (config->steps_per_iteration < 0.001)
        return refuse(error, "steps_per_iteration must be 0, or at least 0.001");
    if (config->bins > 1 && config->bins < 8)
        return refuse(error, "bins must be 1, or from 8 to %g, not %" PRId64, setting_find("bins")->high,
                      config->bins);
    if (config->actor_hidden == 1 || config->critic_hidden == 1 || config->sa_code == 1)
        return refuse(error, "actor_hidden, critic_hidden and sa_code must each be 0, or at least 2");
    if (config->replay_size < 4 * config->envs)
        return refuse(error, "replay_size must be at least 4 x envs = %" PRId64, 4 * config->envs);
    return true;
}

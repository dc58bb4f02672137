#include "learner/prior.h"

#include "common/file.h"
#include "common/log.h"

#include <string.h>

// Widths are compared as they come out for the donor's task.
static bool check_settings(const Checkpoint *donor, const Config *config, Error *error) {
    Config given = *config;
    Config taken = *config;
    for (const Setting *setting = settings; setting < settings + setting_count; setting++) {
        const char *was = json_string_value(json_object_get(donor->settings, setting->name));
        if (setting->shapes_networks && !config_set(&given, setting->name, was ? was : "?", error))
            return false;
    }
    config_fit_task(&given, donor->task.action_count);
    config_fit_task(&taken, donor->task.action_count);

    char its[320] = "";
    char ours[320] = "";
    for (const Setting *setting = settings; setting < settings + setting_count; setting++) {
        char was[SETTING_TEXT_SIZE];
        char value[SETTING_TEXT_SIZE];
        config_get(&given, setting, was);
        config_get(&taken, setting, value);
        if (config_ignores(config, setting) || strcmp(was, value) == 0) continue;
        snprintf(its + strlen(its), sizeof its - strlen(its), " %s=%s", setting->name, was);
        snprintf(ours + strlen(ours), sizeof ours - strlen(ours), " %s=%s", setting->name, value);
    }
    return !*its || refuse(error, "its networks have%s, but this run's have%s", its, ours);
}

static void compare_repeats(const json_t *theirs, const Config *config) {
    char value[SETTING_TEXT_SIZE];
    const char *was = json_string_value(json_object_get(theirs, "action_repeat"));
    config_get(config, setting_find("action_repeat"), value);
    if (was && strcmp(was, value) != 0)
        log_line("warning: %s was trained with action_repeat=%s, and this run has %s", config->init, was,
                 value);
}

bool prior_open_donor(Checkpoint *donor, const Config *config, const Description *task, Error *error) {
    *donor = (Checkpoint){0};
    if (!*config->init) return true;
    const bool ok = (!file_is_folder(config->init) || checkpoint_find(donor, config->init, nullptr, error)) &&
                    (donor->state || refuse(error, "it is not a run's folder with a checkpoint")) &&
                    (!task || description_fits(&donor->task, task, error)) &&
                    check_settings(donor, config, error);
    if (ok && task) compare_repeats(donor->settings, config);
    if (!ok) error_prefix(error, "--init %s", config->init);
    return ok;
}

bool prior_check(const Config *config, Importer importer, Error *error) {
    if (*config->demos && !importer.read) return refuse(error, "this command takes no demonstrations");
    Checkpoint donor;
    const bool ok = prior_open_donor(&donor, config, nullptr, error);
    checkpoint_clear(&donor);
    return ok && (!*config->demos || importer.check(config, error));
}

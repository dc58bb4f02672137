#include "actor/tasks/plugin.h"

#include "common/memory.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define UNBOUNDED 1e30 // the largest float is a common way to write infinity

typedef struct {
    Environment environment;
    const FacPlugin *table;
    void *state;
    FacError why;
    double commands[MAX_ACTIONS];
} Plugin;

static bool pass_on(Plugin *plugin, Status status, const char *function, Error *error) {
    char *message = plugin->why.message;
    if (*message)
        error_set(error, status, "%.*s", (int)sizeof plugin->why.message, message);
    else
        error_set(error, status, "the environment's %s failed, and did not say why", function);
    *message = '\0';
    return false;
}

// Standard output is for fac's reports, so what the environment prints goes to standard error.
static FILE *divert_output(void) {
    FILE *reports = stdout;
    stdout = stderr;
    return reports;
}

static bool reset(Environment *environment, const Reset *from, double *observation, Error *error) {
    Plugin *plugin = (Plugin *)environment;
    const FacReset theirs = {.seed = from->seed, .frames = from->frames, .evaluation = from->evaluation};
    FILE *reports = divert_output();
    const bool ok = plugin->table->reset(plugin->state, &theirs, observation, &plugin->why);
    stdout = reports;
    return ok || pass_on(plugin, STATUS_FAILED, "reset", error);
}

static bool step(Environment *environment, const double *action, Frame *frame, Error *error) {
    Plugin *plugin = (Plugin *)environment;
    FacFrame theirs = {.observation = frame->observation, .metrics = frame->metrics};
    for (int i = 0; i < environment->description.action_count; i++) // fac.make's caller may send anything
        plugin->commands[i] = action_within(&environment->description.actions[i], action[i]);
    FILE *reports = divert_output();
    const bool ok = plugin->table->step(plugin->state, plugin->commands, &theirs, &plugin->why);
    stdout = reports;
    if (!ok) return pass_on(plugin, STATUS_FAILED, "step", error);
    if (theirs.observation != frame->observation || theirs.metrics != frame->metrics)
        return fail(error, "the environment's step must fill the frame's arrays, not replace them");
    frame->reward = theirs.reward;
    if (theirs.truncated) frame->end = EPISODE_TRUNCATED;
    if (theirs.terminated) frame->end = EPISODE_TERMINATED;
    return true;
}

static void destroy(Environment *environment) {
    Plugin *plugin = (Plugin *)environment;
    FILE *reports = divert_output();
    if (plugin->state) plugin->table->destroy(plugin->state);
    stdout = reports;
    free(plugin);
}

static bool check_name(const char *name, const char *what, int index, Error *error) {
    json_t *text = name && *name && strlen(name) < NAME_SIZE ? json_string(name) : nullptr;
    const bool sound = text != nullptr;
    json_decref(text);
    return sound || refuse(error, "%s %d (from 0) needs a name in UTF-8, of 1 to %d bytes", what, index,
                           NAME_SIZE - 1);
}

static bool check_array(const void *array, int count, int most, const char *what, Error *error) {
    if (count < 0 || count > most)
        return refuse(error, "it has %d %s, and the limit is %d", count, what, most);
    return array || count == 0 || refuse(error, "it counts %d %s, but their array is NULL", count, what);
}

// Rounding must not take a command outside the range.
static void add_action(Description *ours, const FacAction *action) {
    const double centre = (action->low + action->high) / 2;
    double scale = fmin(action->high - centre, centre - action->low);
    while (centre + scale > action->high || centre - scale < action->low) scale = nextafter(scale, 0);
    description_add_action(ours, action->name, centre, scale);
}

static bool describe(Description *ours, const FacDescription *theirs, Error *error) {
    if (!check_array(theirs->observations, theirs->observation_count, MAX_OBSERVATIONS, "observations",
                     error) ||
        !check_array(theirs->actions, theirs->action_count, MAX_ACTIONS, "actions", error) ||
        !check_array((const void *)theirs->metrics, theirs->metric_count, MAX_TASK_METRICS, "metrics", error))
        return false;
    for (int i = 0; i < theirs->observation_count; i++) {
        const FacObservation *part = &theirs->observations[i];
        if (!check_name(part->name, "observation", i, error)) return false;
        if (part->size < 1 || part->size > MAX_OBSERVATIONS)
            return refuse(error, "the observation '%s' has %d values, and must have from 1 to %d", part->name,
                          part->size, MAX_OBSERVATIONS);
        description_add_field(ours, part->name, part->size, part->critic_only);
    }
    for (int i = 0; i < theirs->action_count; i++) {
        const FacAction *action = &theirs->actions[i];
        if (!check_name(action->name, "action", i, error)) return false;
        if (!(fabs(action->low) < UNBOUNDED && fabs(action->high) < UNBOUNDED))
            return refuse(error, "the action '%s' is unbounded, from %g to %g; it needs a finite range",
                          action->name, action->low, action->high);
        if (action->low >= action->high)
            return refuse(error, "the action '%s' has an empty range, from %g to %g", action->name,
                          action->low, action->high);
        add_action(ours, action);
    }
    for (int i = 0; i < theirs->metric_count; i++) {
        if (!check_name(theirs->metrics[i], "metric", i, error)) return false;
        description_add_metric(ours, theirs->metrics[i]);
    }
    ours->control_period = theirs->control_period;
    ours->repeatable = theirs->repeatable;
    return true;
}

static bool check_table(const FacPlugin *table, Error *error) {
    if (table->version != FAC_PLUGIN_VERSION)
        return refuse(error,
                      "it was built for version %d of the plug-in interface, and this fac has version %d; "
                      "rebuild it with this fac's include/fac/plugin.h",
                      table->version, FAC_PLUGIN_VERSION);
    return (table->create && table->reset && table->step && table->destroy) ||
           refuse(error, "its fac_plugin needs all of create, reset, step and destroy");
}

Environment *plugin_create(const FacPlugin *table, const FacOption *options, int option_count, Error *error) {
    if (!check_table(table, error)) return nullptr;
    Plugin *plugin = memory_new(1, sizeof *plugin);
    plugin->environment = (Environment){.reset = reset, .step = step, .destroy = destroy};
    plugin->table = table;
    FacDescription description = {0};
    FILE *reports = divert_output();
    plugin->state = table->create(options, option_count, &description, &plugin->why);
    stdout = reports;
    if (plugin->state ? describe(&plugin->environment.description, &description, error)
                      : pass_on(plugin, STATUS_BAD_INPUT, "create", error))
        return &plugin->environment;
    description_clear(&plugin->environment.description);
    destroy(&plugin->environment);
    return nullptr;
}

int plugin_options(const TaskSpec *spec, FacOption options[MAX_TASK_OPTIONS]) {
    for (int i = 0; i < spec->option_count; i++)
        options[i] = (FacOption){spec->options[i].key, spec->options[i].value};
    return spec->option_count;
}

// The loader would crash on such a file. A library ends with its table of sections.
static bool is_cut_short(const char *path, off_t size) {
    Elf64_Ehdr header;
    FILE *file = fopen(path, "re");
    if (!file) return false;
    const bool is_elf = fread(&header, sizeof header, 1, file) == 1 &&
                        memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                        header.e_ident[EI_CLASS] == ELFCLASS64;
    fclose(file);
    return is_elf && header.e_shoff > (uint64_t)size;
}

static bool find_table(const char *path, const FacPlugin **table, Error *error) {
    struct stat file;
    if (stat(path, &file) != 0) return refuse(error, "%s", strerror(errno));
    if (!S_ISREG(file.st_mode)) return refuse(error, "it is not a file");
    if (is_cut_short(path, file.st_size)) return refuse(error, "the file has been cut short");
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) return refuse(error, "it cannot be loaded: %s", dlerror());
    *table = dlsym(library, "fac_plugin");
    return *table || refuse(error, "it does not define fac_plugin, as include/fac/plugin.h asks");
}

Environment *plugin_load(const TaskSpec *spec, Error *error) {
    FacOption options[MAX_TASK_OPTIONS];
    const FacPlugin *table = nullptr;
    Environment *environment = find_table(spec->code, &table, error)
                                   ? plugin_create(table, options, plugin_options(spec, options), error)
                                   : nullptr;
    if (!environment) error_prefix(error, "%s", spec->code);
    return environment;
}

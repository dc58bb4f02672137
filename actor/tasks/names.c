#include "actor/tasks/names.h"

#include "actor/tasks/tasks.h"
#include "common/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GYM "gym:"

static const char *after_last(const char *text, char mark) {
    const char *found = strrchr(text, mark);
    return found ? found + 1 : text;
}

static bool has_extension(const char *name, const char *extension) {
    const char *found = strrchr(name, '.');
    return found && strcasecmp(found, extension) == 0;
}

TaskKind task_kind(const char *name) {
    if (strncasecmp(name, GYM, strlen(GYM)) == 0) return TASK_GYM;
    if (has_extension(name, ".yaml") || has_extension(name, ".yml")) return TASK_FILE;
    if (has_extension(name, ".pickle")) return TASK_PICKLE;
    if (has_extension(name, ".so") || strstr(after_last(name, '/'), ".so.")) return TASK_PLUGIN;
    return TASK_BUILT_IN;
}

bool task_is_python(const char *name) {
    return task_kind(name) == TASK_GYM || task_kind(name) == TASK_PICKLE;
}

bool task_is_code(const char *name) {
    return task_is_python(name) || task_kind(name) == TASK_PLUGIN;
}

// The file keeps its own name, even if it is a link: that says what kind of task it is.
static bool make_absolute(const char *typed, char path[PATH_MAX], Error *error) {
    const char *file = after_last(typed, '/');
    char folder[PATH_MAX];
    char real[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(file - typed), typed);
    if (realpath(folder, real)) return file_join(path, real, file, error);
    if (*typed == '/') return file_join(path, "", typed + 1, error);
    if (!getcwd(real, sizeof real)) return fail(error, "cannot find this directory: %s", strerror(errno));
    return file_join(path, real, typed, error);
}

static bool module_is_here(const char *module) {
    char path[PATH_MAX];
    const int length = (int)strcspn(module, ".");
    snprintf(path, sizeof path, "%.*s.py", length, module);
    if (access(path, F_OK) == 0) return true;
    snprintf(path, sizeof path, "%.*s/.", length, module);
    return access(path, F_OK) == 0;
}

// A module in the working directory gets that directory in front: gym:/home/ann/envs:Reach-v0.
static bool choose_gym(TaskSpec *spec, Error *error) {
    char rest[sizeof spec->name];
    char module[PATH_MAX];
    char name[2 * PATH_MAX];
    snprintf(rest, sizeof rest, "%s", spec->name + strlen(GYM));
    char *colon = strrchr(rest, ':');
    const char *id = after_last(rest, ':');
    if (!*id || colon == rest) return refuse(error, "'%s' is neither gym:ID nor gym:MODULE:ID", spec->name);
    if (colon) *colon = '\0';
    snprintf(module, sizeof module, "%s", colon ? rest : "");
    if (colon && (strchr(rest, '/') || module_is_here(rest)) && !make_absolute(rest, module, error))
        return false;
    snprintf(name, sizeof name, GYM "%s%s%s", module, colon ? ":" : "", id);
    return task_spec_set_name(spec, name, error);
}

static bool choose_file(TaskSpec *spec, Error *error) {
    char path[PATH_MAX];
    return make_absolute(spec->name, path, error) && task_spec_set_name(spec, path, error);
}

static bool choose_built_in(TaskSpec *spec, Error *error) {
    const Task *task = task_find(spec->name, error);
    return task && task_spec_set_name(spec, task->name, error);
}

bool task_spec_choose(TaskSpec *spec, const char *typed, Error *error) {
    if (!task_spec_set_name(spec, typed, error)) return false;
    const TaskKind kind = task_kind(spec->name);
    const bool ok = kind == TASK_BUILT_IN ? choose_built_in(spec, error)
                    : kind == TASK_GYM    ? choose_gym(spec, error)
                                          : choose_file(spec, error);
    snprintf(spec->code, sizeof spec->code, "%s", ok && task_is_code(spec->name) ? spec->name : "");
    return ok;
}

// Files and modules lie elsewhere on other machines. The learner compares the descriptions.
bool task_spec_permit(TaskSpec *spec, const char *typed, Error *error) {
    TaskSpec own = {0};
    if (!task_spec_choose(&own, typed, error)) return false;
    const TaskKind kind = task_kind(own.name);
    const bool by_name = kind == TASK_BUILT_IN || kind == TASK_GYM;
    if (kind != task_kind(spec->name) ||
        (by_name && strcmp(after_last(own.name, ':'), after_last(spec->name, ':')) != 0))
        return refuse(error, "the run's task is %s, and %s is another", spec->name, typed);
    memcpy(spec->code, own.code, sizeof spec->code);
    return true;
}

void task_spec_permit_registered(TaskSpec *spec) {
    if (strncmp(spec->name, GYM, strlen(GYM)) == 0 && !strchr(spec->name + strlen(GYM), ':'))
        memcpy(spec->code, spec->name, sizeof spec->code);
}

void task_label(const char *name, char label[TASK_LABEL_SIZE]) {
    const bool is_gym = task_kind(name) == TASK_GYM;
    const char *last = after_last(is_gym ? after_last(name, ':') : name, '/');
    snprintf(label, TASK_LABEL_SIZE, "%.*s", (int)strcspn(last, is_gym ? "" : "."), last);
}

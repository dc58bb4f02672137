#include "actor/tasks/tasks.h"

#include "actor/tasks/idle.h"
#include "actor/tasks/plugin.h"
#include "actor/tasks/python.h"
#include "actor/tasks/robot/robot.h"
#include "common/text.h"

#include <stdio.h>
#include <string.h>

const Task *task_find(const char *name, Error *error) {
    const char *prefix = "dm_control/";
    char bare[sizeof((TaskSpec){0}).name];
    snprintf(bare, sizeof bare, "%s",
             name + (strncasecmp(name, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0));
    const size_t length = strlen(bare);
    if (length > 3 && text_same_name(bare + length - 3, "-v0")) bare[length - 3] = '\0';

    if (text_same_name(bare, idle_task.name)) return &idle_task;
    Nearest nearest = {.typed = bare};
    for (const Task *const *task = task_catalog; *task; task++) {
        if (text_same_name(bare, (*task)->name)) return *task;
        nearest_offer(&nearest, (*task)->name);
    }
    error_set(error, STATUS_BAD_INPUT, "unknown task '%s'; the nearest is '%s' (`fac tasks` lists them)",
              name, nearest.best);
    return nullptr;
}

static Environment *create(const TaskSpec *spec, Error *error) {
    if (task_is_code(spec->name) && !*spec->code) {
        error_set(error, STATUS_BAD_INPUT,
                  "the task %s is code, which fac runs only if you name it yourself, with --task",
                  spec->name);
        return nullptr;
    }
    switch (task_kind(spec->name)) {
    case TASK_FILE:
        return robot_create(spec, error);
    case TASK_PLUGIN:
        return plugin_load(spec, error);
    case TASK_GYM:
    case TASK_PICKLE:
        return python_create(spec, error);
    case TASK_BUILT_IN:
        break;
    }
    const Task *task = task_find(spec->name, error);
    return task ? task->create(task, spec, error) : nullptr;
}

Environment *environment_new(const TaskSpec *spec, Error *error) {
    Environment *environment = create(spec, error);
    if (environment && !description_check(&environment->description, error))
        environment_destroy(&environment);
    return environment;
}

void environment_destroy(Environment **environment) {
    if (!*environment) return;
    description_clear(&(*environment)->description);
    (*environment)->destroy(*environment);
    *environment = nullptr;
}

bool task_read_options(const TaskSpec *spec, const TaskOption *options, int count, Error *error) {
    for (int i = 0; i < spec->option_count; i++) {
        const Assignment *given = &spec->options[i];
        Nearest nearest = {.typed = given->key};
        int k = 0;
        for (; k < count && !text_same_name(given->key, options[k].name); k++)
            nearest_offer(&nearest, options[k].name);
        if (count == 0)
            return refuse(error, "unknown setting 'task.%s'; %s has no options", given->key, spec->name);
        if (k == count)
            return refuse(error, "unknown setting 'task.%s'; the nearest is 'task.%s'", given->key,
                          nearest.best);
        char name[sizeof given->key + 5];
        snprintf(name, sizeof name, "task.%s", given->key);
        if (!text_to_real(name, given->value, options[k].low, options[k].high, options[k].value, error))
            return false;
    }
    return true;
}

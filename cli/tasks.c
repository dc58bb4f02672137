#include "actor/tasks/tasks.h"

#include "cli/command.h"

#include <stdio.h>

static int run(const Arguments *arguments, Error *error) {
    const bool json = arguments_get(arguments, "json");
    json_t *list = json_array();
    if (!json) printf("%-20s %12s %8s\n", "task", "observations", "actions");
    for (const Task *const *task = task_catalog; *task; task++) {
        TaskSpec spec = {0};
        Environment *environment =
            task_spec_set_name(&spec, (*task)->name, error) ? environment_new(&spec, error) : NULL;
        if (!environment) {
            json_decref(list);
            return (int)error->status;
        }
        const Description *d = &environment->description;
        json_array_append_new(list, json_pack("{ss si si}", "name", spec.name, "observations",
                                              d->observation_size, "actions", d->action_count));
        if (!json) printf("%-20s %12d %8d\n", spec.name, d->observation_size, d->action_count);
        environment_destroy(&environment);
    }
    if (json) print_json(json_incref(list));
    json_decref(list);
    return STATUS_OK;
}

const Command tasks_command = {
    .name = "tasks",
    .summary = "List the built-in tasks",
    .example = "fac tasks --json",
    .options = {JSON_OPTION},
    .run = run,
};

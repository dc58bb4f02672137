#include "actor/tasks/suite/suite.h"

#include "cli/command.h"

#include <stdio.h>

// Only a task that cannot tell them otherwise is made.
static bool find_sizes(const Task *task, int *observations, int *actions, Error *error) {
    if (suite_sizes(task, observations, actions)) return true;
    TaskSpec spec = {0};
    Environment *environment =
        task_spec_set_name(&spec, task->name, error) ? environment_new(&spec, error) : nullptr;
    if (!environment) return false;
    *observations = environment->description.observation_size;
    *actions = environment->description.action_count;
    environment_destroy(&environment);
    return true;
}

static int run(const Arguments *arguments, Error *error) {
    const bool json = arguments_get(arguments, "json");
    json_t *list = json_array();
    if (!json) printf("%-24s %12s %8s\n", "task", "observations", "actions");
    for (const Task *const *task = task_catalog; *task; task++) {
        int observations = 0;
        int actions = 0;
        if (!find_sizes(*task, &observations, &actions, error)) {
            json_decref(list);
            return (int)error->status;
        }
        json_array_append_new(list, json_pack("{ss si si}", "name", (*task)->name, "observations",
                                              observations, "actions", actions));
        if (!json) printf("%-24s %12d %8d\n", (*task)->name, observations, actions);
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

#include "actor/tasks/tasks.h"
#include "cli/command.h"

#include <stdio.h>

static void print_for_people(const Description *task) {
    for (int i = 0; i < task->field_count; i++)
        printf("observation  %-24s %d%s\n", task->fields[i].name, task->fields[i].size,
               task->fields[i].critic_only ? ", for the critic only" : "");
    for (const ActionField *action = task->actions; action < task->actions + task->action_count; action++)
        printf("action       %-24s %g to %g\n", action->name, action->centre - action->scale,
               action->centre + action->scale);
    for (int i = 0; i < task->metric_count; i++) printf("metric       %s\n", task->metrics[i]);
    printf("a frame lasts %g s, and episodes are %srepeatable\n", task->control_period,
           task->repeatable ? "" : "not ");
}

static int run(const Arguments *arguments, Error *error) {
    TaskSpec task = {0};
    if (!task_spec_choose(&task, arguments->operands[0], error) ||
        !arguments_task_options(arguments, &task, error))
        return (int)error->status;
    Environment *environment = environment_new(&task, error);
    if (!environment) return (int)error->status;
    if (arguments_get(arguments, "json"))
        print_json(description_to_json(&environment->description));
    else
        print_for_people(&environment->description);
    environment_destroy(&environment);
    return STATUS_OK;
}

const Command describe_command = {
    .name = "describe",
    .operand = "TASK",
    .summary = "Name a task's observations, actions and metrics",
    .example = "fac describe gym:Pendulum-v1",
    .options = {JSON_OPTION},
    .assigns = ASSIGNS_TASK_OPTIONS,
    .run = run,
};

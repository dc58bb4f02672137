#include "actor/tasks/tasks.h"
#include "cli/command.h"
#include "common/file.h"
#include "common/log.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ACTIONS_BYTES = 256 << 20 };

static bool check_actions(const json_t *actions, const char *path, int size, Error *error) {
    if (!json_is_array(actions))
        return refuse(error, "%s must hold a JSON array, with an array of %d numbers a frame", path, size);
    for (size_t frame = 0; frame < json_array_size(actions); frame++) {
        const json_t *action = json_array_get(actions, frame);
        bool sound = json_array_size(action) == (size_t)size;
        for (int i = 0; sound && i < size; i++) sound = json_is_number(json_array_get(action, (size_t)i));
        if (!sound)
            return refuse(error, "%s: action %zu (from 0) is not an array of %d numbers", path, frame, size);
    }
    return true;
}

// JSON has no numbers that are not finite: they come out as null.
static json_t *number(double value) {
    json_t *json = json_real(value);
    return json ? json : json_null();
}

static json_t *observation_line(const double *observation, int size) {
    json_t *values = json_array();
    for (int i = 0; i < size; i++) json_array_append_new(values, number(observation[i]));
    return json_pack("{so}", "observation", values);
}

static bool play(Environment *environment, uint64_t seed, const json_t *actions, double *observation,
                 Error *error) {
    const Description *task = &environment->description;
    if (!environment->reset(environment, &(Reset){.seed = seed, .evaluation = true}, observation, error))
        return false;
    print_json(observation_line(observation, task->observation_size));

    Frame frame = {0};
    size_t played = 0;
    for (; played < json_array_size(actions) && frame.end == EPISODE_OPEN; played++) {
        double action[MAX_ACTIONS];
        for (int i = 0; i < task->action_count; i++)
            action[i] = json_number_value(json_array_get(json_array_get(actions, played), (size_t)i));
        double metrics[MAX_TASK_METRICS] = {0};
        frame = (Frame){.observation = observation, .metrics = metrics};
        if (!environment->step(environment, action, &frame, error)) {
            error_prefix(error, "action %zu", played);
            return false;
        }
        json_t *line = observation_line(observation, task->observation_size);
        json_object_update_new(line, json_pack("{so sb sb}", "reward", number(frame.reward), "terminated",
                                               frame.end == EPISODE_TERMINATED, "truncated",
                                               frame.end == EPISODE_TRUNCATED));
        print_json(line);
    }
    if (played < json_array_size(actions))
        log_line("the episode ended after %zu frames; the other %zu actions were not played", played,
                 json_array_size(actions) - played);
    return true;
}

static int run(const Arguments *arguments, Error *error) {
    const char *path = arguments_get(arguments, "actions");
    int64_t seed = 0;
    TaskSpec task = {0};
    if (!path) error_set(error, STATUS_BAD_INPUT, "`fac rollout` needs --actions FILE");
    if (!path || !arguments_integer(arguments, "seed", 0, UINT32_MAX, &seed, error) ||
        !task_spec_choose(&task, arguments->operands[0], error) ||
        !arguments_task_options(arguments, &task, error))
        return (int)error->status;
    Environment *environment = environment_new(&task, error);
    if (!environment) return (int)error->status;

    json_t *actions = file_read_json(path, MAX_ACTIONS_BYTES, JSON_DECODE_INT_AS_REAL, error);
    double *observation = memory_new((size_t)environment->description.observation_size, sizeof *observation);
    const bool ok = actions && check_actions(actions, path, environment->description.action_count, error) &&
                    play(environment, (uint64_t)seed, actions, observation, error);
    free(observation);
    json_decref(actions);
    environment_destroy(&environment);
    return ok ? STATUS_OK : (int)error->status;
}

const Command rollout_command = {
    .name = "rollout",
    .operand = "TASK",
    .summary = "Play given actions in a task, and print each frame as a line of JSON",
    .example = "fac rollout cheetah-run --seed 0 --actions actions.json",
    .options = {{"actions", "FILE", "a JSON array of action vectors, one a frame, in the task's own units",
                 false},
                {"seed", "S", "of the episode, as dm_control's random=S (default: 0)", false},
                {"json", nullptr, "changes nothing: the output is always JSON", false}},
    .assigns = ASSIGNS_TASK_OPTIONS,
    .run = run,
};

#include "cli/trial.h"

#include "actor/tasks/tasks.h"
#include "common/process.h"
#include "common/system.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

static bool try_apart(const TaskSpec *task, Error *error) {
    char program[PATH_MAX];
    char options[MAX_TASK_OPTIONS][sizeof(Assignment) + sizeof "task.="];
    char *words[MAX_TASK_OPTIONS + 4] = {program, "describe", (char *)task->code};
    if (!system_program(program, error)) return false;
    for (int i = 0; i < task->option_count; i++) {
        snprintf(options[i], sizeof options[i], "task.%s=%s", task->options[i].key, task->options[i].value);
        words[3 + i] = options[i];
    }
    Process trial = process_plan(words);
    trial.output = PROCESS_NO_FILE;
    const pid_t id = process_start(trial, error);
    if (!id) return false;
    const int status = process_wait(id);
    if (WIFSIGNALED(status))
        return fail(error, "%s crashed while it was made: %s", task->code, strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) == STATUS_OK) return true;
    error_set(error, WEXITSTATUS(status) == STATUS_BAD_INPUT ? STATUS_BAD_INPUT : STATUS_FAILED,
              "the task cannot be made, so no run was started");
    return false;
}

bool trial_run(const TaskSpec *task, Error *error) {
    if (task_is_code(task->name)) return try_apart(task, error);
    Environment *environment = environment_new(task, error);
    const bool ok = environment != nullptr;
    environment_destroy(&environment);
    return ok;
}

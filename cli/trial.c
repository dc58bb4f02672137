#include "cli/trial.h"

#include "actor/tasks/tasks.h"
#include "common/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool try_apart(const TaskSpec *task, Error *error) {
    char program[PATH_MAX];
    char options[MAX_TASK_OPTIONS][sizeof(Assignment) + sizeof "task.="];
    char *words[MAX_TASK_OPTIONS + 4] = {program, "describe", (char *)task->code};
    if (!system_program(program, error)) return false;
    for (int i = 0; i < task->option_count; i++) {
        snprintf(options[i], sizeof options[i], "task.%s=%s", task->options[i].key, task->options[i].value);
        words[3 + i] = options[i];
    }
    signal(SIGCHLD, SIG_DFL); // if it was inherited as ignored, waitpid would report nothing
    const pid_t id = fork();
    if (id == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
        if (nowhere >= 0) dup2(nowhere, STDOUT_FILENO);
        execv(program, words);
        _exit(STATUS_FAILED);
    }
    int status = 0;
    if (id < 0 || waitpid(id, &status, 0) < 0) return fail(error, "cannot try the task: %s", strerror(errno));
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
    const bool ok = environment != NULL;
    environment_destroy(&environment);
    return ok;
}

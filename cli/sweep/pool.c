#include "cli/sweep/pool.h"

#include "common/file.h"
#include "common/log.h"
#include "common/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const Grid *grid;
    const char *program;
    RunState *states;
    pid_t *ids;
    int started, going, ended;
    int stopped_by;
} Pool;

static bool start(Pool *pool, int index, Error *error) {
    const SweepRun *run = &pool->grid->runs[index];
    if (!file_prepare_output(run->log, error)) return false;
    const int log = open(run->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0) return file_cannot_write(run->log, error);

    char *words[MAX_ASSIGNMENTS + 2 * MAX_OPTIONS] = {(char *)pool->program};
    for (int i = 0; run->words[i]; i++) words[i + 1] = run->words[i];
    // A run gets Ctrl-C once, from the sweep. It saves and stops if the sweep is killed.
    pool->ids[index] = process_start(
        (Process){words, PROCESS_NO_FILE, log, log, .own_group = true, .orphan_signal = SIGTERM}, error);
    close(log);
    return pool->ids[index] != 0;
}

static void end(Pool *pool, int index, RunState state, const char *cause) {
    pool->states[index] = state;
    if (state == RUN_STOPPED) return;
    log_line("[%d/%d] %s %s%s%s", ++pool->ended, pool->grid->count, state == RUN_DONE ? "done" : "FAILED",
             pool->grid->runs[index].folder, *cause ? ": " : "", cause);
}

static const char *last_line(const char *path, char *buffer, long size) {
    FILE *file = fopen(path, "re");
    if (!file) return "";
    if (fseek(file, 1 - size, SEEK_END) != 0) fseek(file, 0, SEEK_SET);
    size_t length = fread(buffer, 1, (size_t)size - 1, file);
    fclose(file);
    while (length > 0 && buffer[length - 1] == '\n') length--;
    buffer[length] = '\0';
    return strrchr(buffer, '\n') ? strrchr(buffer, '\n') + 1 : buffer;
}

static void reap(Pool *pool) {
    int status = 0;
    for (pid_t id; (id = waitpid(-1, &status, WNOHANG)) > 0;)
        for (int i = 0; i < pool->started; i++) {
            if (pool->states[i] != RUN_GOING || pool->ids[i] != id) continue;
            char buffer[2048];
            pool->going--;
            if (status == 0)
                end(pool, i, RUN_DONE, "");
            else if (pool->stopped_by && (WIFSIGNALED(status) || WEXITSTATUS(status) > 128))
                end(pool, i, RUN_STOPPED, "");
            else
                end(pool, i, RUN_FAILED,
                    WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                        : last_line(pool->grid->runs[i].log, buffer, sizeof buffer));
        }
}

static void stop(Pool *pool, int number) {
    if (!pool->stopped_by)
        log_line("stopping: the runs are saving their state; another signal stops them at once");
    for (int i = 0; i < pool->started; i++)
        if (pool->states[i] == RUN_GOING) kill(pool->ids[i], SIGTERM);
    pool->stopped_by = number;
}

int pool_run(const Grid *grid, const char *program, int jobs, RunState *states) {
    Pool pool = {grid, program, states, .ids = memory_new((size_t)grid->count, sizeof(pid_t))};
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGCHLD);
    sigprocmask(SIG_BLOCK, &held, nullptr);
    signal(SIGPIPE, SIG_IGN);
    setenv("OPENBLAS_NUM_THREADS", "1", true); // or each run would start an idle thread for every core
    for (;;) {
        while (!pool.stopped_by && pool.going < jobs && pool.started < grid->count) {
            Error error;
            const int index = pool.started++;
            states[index] = RUN_GOING;
            if (start(&pool, index, &error))
                pool.going++;
            else
                end(&pool, index, RUN_FAILED, error.message);
        }
        if (pool.going == 0) break;
        const int number = sigwaitinfo(&held, nullptr);
        if (number == SIGINT || number == SIGTERM) stop(&pool, number);
        reap(&pool);
    }
    free(pool.ids);
    return pool.stopped_by;
}

#include "cli/local_actors.h"

#include "common/log.h"
#include "common/system.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// Between fork and exec, only calls that are safe in a signal handler.
static _Noreturn void become_actor(pid_t parent, char *const *words) {
    // In a group of its own, Ctrl-C reaches it only as the learner's farewell.
    setpgid(0, 0);
    sigaction(SIGTTOU, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent) execv(words[0], words);
    _exit(STATUS_FAILED);
}

bool local_actors_start(LocalActors *actors, int count, const char *ticket_path, const char *code,
                        Error *error) {
    char program[PATH_MAX];
    char ticket[PATH_MAX + 16];
    if (!system_program(program, error)) return false;
    snprintf(ticket, sizeof ticket, "--ticket=%s", ticket_path);
    char *const words[] = {program,      "actor", ticket, "--wait=1e9", *code ? "--task" : NULL,
                           (char *)code, NULL};
    const pid_t parent = getpid();
    signal(SIGCHLD, SIG_DFL); // if it was inherited as ignored, waitpid would report nothing
    while (actors->started < count) {
        const pid_t id = fork();
        if (id < 0) return fail(error, "cannot start an actor: %s", strerror(errno));
        if (id == 0) become_actor(parent, words);
        actors->ids[actors->started++] = id;
    }
    return true;
}

int local_actors_reap(LocalActors *actors, bool report) {
    int running = 0;
    int status = 0;
    for (pid_t id; (id = waitpid(-1, &status, WNOHANG)) > 0;) {
        for (int i = 0; i < actors->started; i++)
            if (actors->ids[i] == id) actors->ids[i] = 0;
        if (report && WIFSIGNALED(status))
            log_line("actor process %d died: %s", (int)id, strsignal(WTERMSIG(status)));
    }
    for (int i = 0; i < actors->started; i++) running += actors->ids[i] != 0;
    return running;
}

void local_actors_kill(LocalActors *actors) {
    for (int i = 0; i < actors->started; i++)
        if (actors->ids[i]) kill(actors->ids[i], SIGKILL);
    for (int i = 0; i < actors->started; i++) {
        if (actors->ids[i]) waitpid(actors->ids[i], NULL, 0);
        actors->ids[i] = 0;
    }
}

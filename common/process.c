#include "common/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

Process process_plan(char *const *words) {
    return (Process){words, STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, .orphan_signal = SIGKILL};
}

static bool redirect(int from, int to) {
    if (from == to) return true;
    if (from == PROCESS_NO_FILE) from = open("/dev/null", O_RDWR | O_CLOEXEC);
    return from >= 0 && dup2(from, to) >= 0;
}

// Other threads may have held locks at the fork, so all but the last words are plain system calls.
[[noreturn]] static void become(Process process, pid_t parent) {
    if (process.own_group) {
        setpgid(0, 0);
        sigaction(SIGTTOU, &(struct sigaction){.sa_handler = SIG_IGN},
                  nullptr); // it may still write to a terminal
    }
    prctl(PR_SET_PDEATHSIG, process.orphan_signal);
    if (getppid() != parent) _exit(STATUS_FAILED);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    if (redirect(process.errors, STDERR_FILENO) && redirect(process.output, STDOUT_FILENO) &&
        redirect(process.input, STDIN_FILENO))
        execv(process.words[0], process.words);
    perror(process.words[0]);
    _exit(STATUS_FAILED);
}

pid_t process_start(Process process, Error *error) {
    signal(SIGCHLD, SIG_DFL); // if it was inherited as ignored, waitpid would report nothing
    const pid_t parent = getpid();
    const pid_t id = fork();
    if (id == 0) become(process, parent);
    if (id > 0) return id;
    error_set(error, STATUS_FAILED, "cannot start %s: %s", process.words[0], strerror(errno));
    return 0;
}

int process_wait(pid_t id) {
    int status = -1;
    while (waitpid(id, &status, 0) < 0 && errno == EINTR) continue;
    return status;
}

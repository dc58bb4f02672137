// Child processes. None outlives this one, however it ends.
#pragma once

#include "common/error.h"

#include <sys/types.h>
#include <unistd.h>

enum { PROCESS_NO_FILE = -1 }; // stands for /dev/null

typedef struct {
    char *const *words; // the program's path, then its arguments, then nullptr
    int input, output, errors;
    bool own_group;    // so that Ctrl-C does not reach it
    int orphan_signal; // what it gets when the thread that started it ends
} Process;

// With this process's standard files and group, and SIGKILL.
Process process_plan(char *const *words);

// Its id, or 0. A program that cannot be run says why on its `errors`, and exits with STATUS_FAILED.
pid_t process_start(Process process, Error *error);

// Its status as waitpid gives it, or -1.
int process_wait(pid_t id);

#include "actor/actor.h"

#include "actor/tasks/names.h"
#include "actor/tasks/python.h"
#include "cli/command.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

// An actor has nothing to save: the learner gives its streams to another.
static void leave(int number) {
    _exit(128 + number);
}

static void leave_on_signals(void) {
    sigset_t none;
    sigemptyset(&none);
    signal(SIGINT, leave);
    signal(SIGTERM, leave);
    signal(SIGPIPE, SIG_IGN);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

static int run(const Arguments *arguments, Error *error) {
    const char *ticket = arguments_get(arguments, "ticket");
    double patience = 60;
    if (!ticket)
        error_set(error, STATUS_BAD_INPUT, "`fac actor` needs --ticket FILE, from the learner's folder");
    if (!ticket || !arguments_real(arguments, "wait", 0, 1e9, &patience, error)) return (int)error->status;
    const char *code = arguments_get(arguments, "task");
    if (code && task_is_python(code) && !python_is_here(error)) return (int)error->status;

    leave_on_signals();
    Client *client = client_new(ticket, arguments_get(arguments, "connect"), patience, error);
    const bool ok = client && actor_run(client, code, error);
    client_destroy(&client);
    return ok ? STATUS_OK : (int)error->status;
}

const Command actor_command = {
    .name = "actor",
    .summary = "Run one actor, until its learner's run ends",
    .example = "fac actor --ticket runs/wide/ticket",
    .options = {{"ticket", "FILE", "the ticket from the learner's folder", false},
                {"connect", "HOST:PORT", "the learner's address, if it is not the ticket's", false},
                {"task", "CODE", "the run's plug-in or Python environment, as it is called on this machine",
                 false},
                {"wait", "SECONDS", "how long to wait for the ticket, or for a silent learner (default: 60)",
                 false}},
    .run = run,
};

#include "cli/local_actors.h"

#include "common/log.h"
#include "common/process.h"
#include "common/system.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

// Restarts may run so far ahead of two for each actor. One is forgiven in so many seconds.
enum { SPARE_RESTARTS = 20 };
#define FORGIVEN_SECONDS 10.0
#define STARTING_SECONDS 0.1 // at a time, so that the first of many do not wait long for their welcome

void local_actors_plan(LocalActors *actors, int count, const char *ticket_path, const char *code) {
    *actors = (LocalActors){
        .count = count, .ticket_path = ticket_path, .code = code, .counted_at = system_seconds()};
}

static bool start(LocalActors *actors, int slot, Error *error) {
    char program[PATH_MAX];
    char ticket[PATH_MAX + 16];
    if (!system_program(program, error)) return false;
    snprintf(ticket, sizeof ticket, "--ticket=%s", actors->ticket_path);
    char *const words[] = {
        program, "actor", ticket, "--wait=1e9", *actors->code ? "--task" : nullptr, (char *)actors->code,
        nullptr};
    Process actor = process_plan(words);
    actor.own_group = true; // Ctrl-C reaches it only as the learner's farewell
    const pid_t id = process_start(actor, error);
    if (!id) return false;
    actors->slots[slot].state = ACTOR_RUNNING;
    actors->slots[slot].id = id;
    return true;
}

// An actor that has failed has said why, and would only fail again.
static void reap(LocalActors *actors, bool restart) {
    int status = 0;
    for (pid_t id; (id = waitpid(-1, &status, WNOHANG)) > 0;)
        for (int i = 0; i < actors->count; i++) {
            if (actors->slots[i].state != ACTOR_RUNNING || actors->slots[i].id != id) continue;
            const bool gave_up = WIFEXITED(status) && (WEXITSTATUS(status) == STATUS_FAILED ||
                                                       WEXITSTATUS(status) == STATUS_BAD_INPUT);
            actors->slots[i].state = restart && !gave_up ? ACTOR_DUE : ACTOR_GONE;
            if (actors->slots[i].state == ACTOR_GONE) continue;
            actors->restarts++;
            log_line("actor process %d died (%s); starting another", (int)id,
                     WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
        }
}

static int count_running(const LocalActors *actors) {
    int running = 0;
    for (int i = 0; i < actors->count; i++) running += actors->slots[i].state == ACTOR_RUNNING;
    return running;
}

bool local_actors_tend(LocalActors *actors, Error *error) {
    const double now = system_seconds();
    actors->restarts = fmax(actors->restarts - (now - actors->counted_at) / FORGIVEN_SECONDS, 0);
    actors->counted_at = now;
    reap(actors, true);
    if (actors->restarts > SPARE_RESTARTS + 2 * actors->count)
        return fail(error, "the actors keep dying: more than %d times in quick succession",
                    SPARE_RESTARTS + 2 * actors->count);
    for (int i = 0; i < actors->count; i++) {
        if (actors->slots[i].state != ACTOR_DUE) continue;
        if (!start(actors, i, error)) return false;
        if (system_seconds() > now + STARTING_SECONDS) break;
    }
    return actors->count == 0 || count_running(actors) > 0 || fail(error, "every actor has exited");
}

int local_actors_running(LocalActors *actors) {
    reap(actors, false);
    return count_running(actors);
}

void local_actors_kill(LocalActors *actors) {
    for (int i = 0; i < actors->count; i++)
        if (actors->slots[i].state == ACTOR_RUNNING) kill(actors->slots[i].id, SIGKILL);
    for (int i = 0; i < actors->count; i++) {
        if (actors->slots[i].state == ACTOR_RUNNING) process_wait(actors->slots[i].id);
        actors->slots[i].state = ACTOR_GONE;
    }
}

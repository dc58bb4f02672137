#include "learner/learner.h"

#include "common/log.h"
#include "learner/run.h"

#include <math.h>
#include <stdlib.h>

struct Learner {
    Config config;
    Plan plan;
    Ticket ticket;
    Progress progress;
    RunSetting parts;
    Run *run; // NULL before the first actor is ready, and after the end
};

Learner *learner_new(const Config *config, const char *folder, const char *address, double launched,
                     Error *error) {
    Learner *l = memory_new(1, sizeof *l);
    l->config = *config;
    l->plan = plan_new(config);
    l->progress = (Progress){.total_frames = plan_frames(&l->plan, l->plan.rounds),
                             .warmup_frames = plan_frames(&l->plan, l->plan.warmup_rounds),
                             .train_return = NAN,
                             .eval_return = NAN};
    RunSetting *parts = &l->parts;
    *parts =
        (RunSetting){.config = &l->config, .plan = &l->plan, .progress = &l->progress, .launched = launched};
    parts->compute = compute_new(&l->config, error);
    if (parts->compute) parts->server = server_new(&l->config, address, &l->ticket, error);
    if (parts->server) parts->folder = folder_new(folder, &l->config, &l->ticket, error);
    if (!parts->folder) learner_destroy(&l);
    return l;
}

void learner_destroy(Learner **learner) {
    Learner *l = *learner;
    if (!l) return;
    run_destroy(&l->run);
    folder_destroy(&l->parts.folder);
    server_destroy(&l->parts.server);
    compute_destroy(&l->parts.compute);
    free(l);
    *learner = NULL;
}

const char *learner_ticket_path(const Learner *learner) {
    return folder_ticket_path(learner->parts.folder);
}

const char *learner_address(const Learner *learner) {
    return learner->ticket.address;
}

const char *learner_device(const Learner *learner) {
    return learner->parts.compute->summary;
}

const Progress *learner_progress(const Learner *learner) {
    return &learner->progress;
}

static bool read_task(const Fac__Ready *ready, Description *task, Error *error) {
    json_t *json = json_loads(ready->description, 0, NULL);
    const bool ok = description_from_json(task, json, error);
    json_decref(json);
    return ok;
}

// The first actor's description starts the run. `fault` is for what the actor did wrong.
static bool on_ready(Learner *l, int actor, const Fac__Ready *ready, Error *fault, Error *error) {
    if (!l->run) {
        Description first = {0};
        if (!read_task(ready, &first, fault)) {
            description_clear(&first);
            return true;
        }
        l->run = run_new(l->parts, first, error);
        if (!l->run) return false;
    }
    Description task = {0};
    if (read_task(ready, &task, fault)) run_join(l->run, actor, &task, fault);
    description_clear(&task);
    return true;
}

// What an actor does wrong costs only that actor its connection.
static bool on_event(Learner *l, ServerEvent *event, Error *error) {
    const Fac__Message *message = event->message;
    if (!message) {
        log_line("lost actor %d: %s", event->actor, event->reason);
        if (l->run) run_leave(l->run, event->actor);
        return true;
    }
    Error fault = {0};
    bool ok = true;
    if (message->body_case == FAC__MESSAGE__BODY_READY)
        ok = on_ready(l, event->actor, message->ready, &fault, error);
    else if (message->body_case == FAC__MESSAGE__BODY_FAILED)
        error_set(&fault, STATUS_FAILED, "%s", message->failed->reason);
    else if (l->run)
        run_receive(l->run, event->actor, &event->message, &fault);
    else
        error_set(&fault, STATUS_FAILED, "it did not describe its task first");
    if (fault.status != STATUS_OK) server_refuse(l->parts.server, event->actor, fault.message);
    message_destroy(&event->message);
    return ok;
}

bool learner_step(Learner *l, double seconds, Error *error) {
    server_wait(l->parts.server, l->run ? run_descriptor(l->run) : -1, seconds);
    for (ServerEvent event; server_next(l->parts.server, &event);)
        if (!on_event(l, &event, error)) return false;
    return !l->run || run_advance(l->run, error);
}

bool learner_finished(const Learner *l) {
    return l->run && run_finished(l->run);
}

bool learner_close(Learner *l, const char *failure, Error *error) {
    const bool ok = (!l->run || failure || run_finished(l->run) || run_save(l->run, error)) &&
                    folder_flush(l->parts.folder, l->run != NULL, error);
    server_close(l->parts.server, ok || failure ? failure : error->message);
    run_destroy(&l->run);
    return ok;
}

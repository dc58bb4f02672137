#include "learner/learner.h"

#include "common/log.h"
#include "common/system.h"
#include "learner/run.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct Learner {
    Config config;
    Plan plan;
    Keys keys;
    Progress progress;
    RunSetting parts;
    Run *run; // nullptr while the task is not known, and after the end
};

// A scheduler may resume a run on another kind of machine. No more is given up than has to be.
static Compute *open_device(Config *config, bool resuming, Error *error) {
    Compute *compute = compute_new(config, error);
    if (compute || !resuming) return compute;
    log_line("%s. Going on with what this machine has, so the run may not be bit-reproducible",
             error->message);
    int *const choices[] = {&config->device, &config->isa, &config->precision};
    for (int i = 0; !compute && i < COUNT(choices); i++) {
        *choices[i] = 0; // auto
        compute = compute_new(config, error);
    }
    return compute;
}

// Given keys come before the run's own, but the address that actors last knew stays.
static bool choose_keys(Keys *keys, const LearnerOptions *options, Error *error) {
    char path[PATH_MAX];
    if (!file_join(path, options->folder, KEYS_FILE_NAME, error)) return false;
    const bool has_own = access(path, F_OK) == 0;
    if (!(has_own ? keys_load(keys, options->folder, error) : keys_generate(keys, error))) return false;
    const Keys own = *keys;
    if (options->keys && !keys_load(keys, options->keys, error)) return false;
    keys->ticket.finished = false;
    if (has_own) memcpy(keys->ticket.address, own.ticket.address, ADDRESS_SIZE);
    const char *listen = options->listen ? options->listen : own.listen;
    snprintf(keys->listen, sizeof keys->listen, "%s", *listen ? listen : LOOPBACK_ADDRESS);
    return true;
}

// What is refused leaves the folder as it was.
static bool open_parts(Learner *l, const LearnerOptions *options, Error *error) {
    RunSetting *parts = &l->parts;
    Checkpoint found = {0};
    parts->folder = folder_new(options->folder, options->resume, error);
    if (parts->folder && checkpoint_find(&found, options->folder, &l->config, error) &&
        (found.state || prior_check(&l->config, options->importer, error)))
        parts->compute = open_device(&l->config, found.state != nullptr, error);
    if (parts->compute && choose_keys(&l->keys, options, error))
        parts->server = server_new(&l->config, &l->keys, &l->progress, error);
    if (!parts->server || !found.state) {
        checkpoint_clear(&found);
        return parts->server && folder_announce(parts->folder, &l->config, &l->keys, error);
    }
    l->run = run_new(*parts, found, error);
    l->keys.ticket.finished = learner_finished(l);
    return l->run && folder_announce(parts->folder, &l->config, &l->keys, error) && run_start(l->run, error);
}

Learner *learner_new(const Config *config, LearnerOptions options, Error *error) {
    system_keep_freed_memory();
    Learner *l = memory_new(1, sizeof *l);
    l->config = *config;
    l->plan = plan_new(config);
    l->progress = progress_new(&l->plan, options.launched);
    l->parts = (RunSetting){.config = &l->config,
                            .plan = &l->plan,
                            .progress = &l->progress,
                            .importer = options.importer,
                            .launched = options.launched};
    if (!open_parts(l, &options, error)) learner_destroy(&l);
    return l;
}

void learner_destroy(Learner **learner) {
    Learner *l = *learner;
    if (!l) return;
    run_destroy(&l->run);
    server_destroy(&l->parts.server);
    folder_destroy(&l->parts.folder);
    compute_destroy(&l->parts.compute);
    free(l);
    *learner = nullptr;
}

const char *learner_ticket_path(const Learner *learner) {
    return folder_ticket_path(learner->parts.folder);
}

const char *learner_address(const Learner *learner) {
    return learner->keys.ticket.address;
}

const char *learner_device(const Learner *learner) {
    return learner->parts.compute->summary;
}

const Progress *learner_progress(const Learner *learner) {
    return &learner->progress;
}

static bool read_task(const Fac__Ready *ready, Description *task, Error *error) {
    json_t *json = json_loads(ready->description, 0, nullptr);
    const bool ok = description_from_json(task, json, error);
    json_decref(json);
    return ok;
}

// The first actor's description starts a new run. `fault` is for what the actor did wrong.
static bool on_ready(Learner *l, int actor, const Fac__Ready *ready, Error *fault, Error *error) {
    if (!l->run) {
        Checkpoint first = {0};
        if (!read_task(ready, &first.task, fault)) {
            checkpoint_clear(&first);
            return true;
        }
        l->run = run_new(l->parts, first, error);
        if (l->run && !run_start(l->run, error)) run_destroy(&l->run);
        if (!l->run) return false;
    }
    Description task = {0};
    if (read_task(ready, &task, fault)) exchange_join(run_exchange(l->run), actor, &task, fault);
    description_clear(&task);
    return true;
}

// What an actor does wrong costs only that actor its connection.
static bool on_event(Learner *l, ServerEvent *event, Error *error) {
    const Fac__Message *message = event->message;
    if (!message) {
        log_line("lost actor %d: %s", event->actor, event->reason);
        if (l->run) exchange_leave(run_exchange(l->run), event->actor);
        return true;
    }
    Error fault = {0};
    bool ok = true;
    if (message->body_case == FAC__MESSAGE__BODY_READY)
        ok = on_ready(l, event->actor, message->ready, &fault, error);
    else if (l->run)
        exchange_receive(run_exchange(l->run), event->actor, &event->message, system_seconds(), &fault);
    else
        error_set(&fault, STATUS_FAILED, "%s",
                  message->body_case == FAC__MESSAGE__BODY_FAILED ? message->failed->reason
                                                                  : "it did not describe its task first");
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

bool learner_started(const Learner *l) {
    return l->run != nullptr;
}

bool learner_pause(Learner *l) {
    return !l->run || run_pause(l->run);
}

bool learner_save(Learner *l, Error *error) {
    if (l->run && !run_close(l->run, error)) return false;
    if (!learner_finished(l) || l->keys.ticket.finished) return true;
    l->keys.ticket.finished = true;
    return keys_save(&l->keys, folder_path(l->parts.folder), error);
}

void learner_dismiss(Learner *l, End end, const char *failure) {
    static const Fac__Farewell__Kind kinds[] = {[END_FINISHED] = FAC__FAREWELL__KIND__FINISHED,
                                                [END_PAUSED] = FAC__FAREWELL__KIND__PAUSED,
                                                [END_FAILED] = FAC__FAREWELL__KIND__ABORTED};
    server_close(l->parts.server, kinds[end], end == END_FAILED ? failure : "");
    run_destroy(&l->run);
}

#include "cli/drive.h"

#include "cli/display.h"
#include "cli/local_actors.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/system.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#define STEP_SECONDS 0.1
#define EXIT_SECONDS 3.0 // that local actors get to leave by themselves
#define ECHO_SECONDS 1.0 // within which another signal is taken for the same one, sent to the whole job too

typedef struct {
    const Job *job;
    Learner *learner;
    LocalActors actors;
    int stopped_by; // a signal
} Drive;

// A handler, not a mask: libraries start threads of their own as they load, and any of them may get the
// signal.
static atomic_int caught;

static void on_signal(int number) {
    caught = number;
}

static void catch_signals(void) {
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    signal(SIGPIPE, SIG_IGN); // a closed log must not end the run
    signal(SIGXFSZ, SIG_IGN); // a limit on the size of files is a full disk
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

static bool take_signal(Drive *d) {
    const int number = atomic_exchange(&caught, 0);
    if (number > 0) d->stopped_by = number;
    return number > 0;
}

static void announce(const Drive *d) {
    const Progress *progress = learner_progress(d->learner);
    const TaskSpec *task = &d->job->config.task;
    if (learner_started(d->learner))
        log_line("resuming %s at frame %" PRId64 " of %" PRId64 " on %s, in %s", task->name, progress->frames,
                 progress->total_frames, learner_device(d->learner), d->job->learner.folder);
    else
        log_line("training %s for %" PRId64 " frames on %s, into %s", task->name, progress->total_frames,
                 learner_device(d->learner), d->job->learner.folder);
    if (progress->total_frames <= progress->warmup_frames)
        log_line("all of those frames are warm-up, so nothing will be learnt; raise --frames, or lower "
                 "warmup_frames");
    if (d->job->actors == 0)
        log_line("listening on %s; start actors with: fac actor --ticket %s%s%s", learner_address(d->learner),
                 learner_ticket_path(d->learner), *task->code ? " --task " : "", task->code);
}

// Until the run is finished, fails, or gets a signal.
static bool go(Drive *d, Error *error) {
    Display display = display_new(learner_progress(d->learner));
    while (!learner_finished(d->learner) && !take_signal(d)) {
        if (d->job->enough && d->job->enough(d->job->context, learner_progress(d->learner))) break;
        // A signal to the whole job may have reached the actors first.
        if (!local_actors_tend(&d->actors, error)) return take_signal(d);
        if (!learner_step(d->learner, STEP_SECONDS, error)) return false;
        display_update(&display, learner_progress(d->learner));
    }
    return true;
}

// A checkpoint has to wait for the round in progress, unless the user insists.
static void pause_learner(Drive *d) {
    const double asked = system_seconds();
    for (bool told = false; !learner_pause(d->learner);) {
        learner_step(d->learner, STEP_SECONDS, &(Error){0});
        const bool slow = system_seconds() > asked + ECHO_SECONDS;
        if (take_signal(d) && slow) return;
        if (slow && !told)
            log_line("finishing this round for a checkpoint; another signal stops without one");
        told |= slow;
    }
}

static void dismiss(Drive *d, End end, const char *failure) {
    learner_dismiss(d->learner, end, failure);
    for (const double until = system_seconds() + EXIT_SECONDS;
         local_actors_running(&d->actors) > 0 && system_seconds() < until;)
        learner_step(d->learner, 0.002, &(Error){0});
    local_actors_kill(&d->actors);
}

static bool drive_to_end(Drive *d, Progress *last, Error *error) {
    const Job *job = d->job;
    announce(d);
    local_actors_plan(&d->actors, (int)job->actors, learner_ticket_path(d->learner), job->config.task.code);
    bool ok = go(d, error);
    *last = *learner_progress(d->learner);
    if (!ok) local_actors_kill(&d->actors); // they would only repeat the message
    pause_learner(d);
    ok = learner_save(d->learner, ok ? error : &(Error){0}) && ok;
    if (learner_finished(d->learner)) d->stopped_by = 0;
    if (learner_started(d->learner) && (!ok || d->stopped_by))
        log_line("stopped at frame %" PRId64 "; go on with: fac %s --resume %s",
                 learner_progress(d->learner)->frames, job->actors > 0 ? "train" : "learner",
                 job->learner.folder);

    // Remote actors wait for a stopped learner to come back. Local ones go with it.
    const End end = d->stopped_by && job->actors == 0 ? END_PAUSED : END_FINISHED;
    dismiss(d, ok ? end : END_FAILED, error->message);
    return ok;
}

int drive(const Job *job, Progress *last, Error *error) {
    Drive *d = memory_new(1, sizeof *d);
    d->job = job;
    catch_signals();
    setenv("OPENBLAS_NUM_THREADS", "1",
           true); // or each local actor would start an idle thread for every core
    d->learner = learner_new(&job->config, job->learner, error);
    const bool ok = d->learner && drive_to_end(d, last, error);
    const int stopped_by = d->stopped_by;
    learner_destroy(&d->learner);
    free(d);
    if (!ok) return (int)error->status;
    return stopped_by ? 128 + stopped_by : STATUS_OK;
}

#include "cli/drive.h"

#include "actor/tasks/names.h"
#include "cli/display.h"
#include "cli/local_actors.h"
#include "cli/trial.h"
#include "common/log.h"
#include "common/system.h"
#include "learner/learner.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define STEP_SECONDS 0.1
#define EXIT_SECONDS 3.0 // that local actors get to leave by themselves

bool drive_config(const Arguments *arguments, bool has_actors, Config *config, Error *error) {
    if (!arguments_config(arguments, config, error)) return false;
    const char *name = arguments->operands[0] ? arguments->operands[0] : config->task.name;
    if (!*name) return refuse(error, "name a task, as in: %s", arguments->command->example);
    if (!task_spec_choose(&config->task, name, error)) return false;
    if (task_kind(config->task.name) != TASK_BUILT_IN && !config->action_repeat_given)
        config->action_repeat = 1;
    // A learner alone may be on a machine that lacks the code.
    return (task_is_code(config->task.name) && !has_actors) || trial_run(&config->task, error);
}

// runs/TASK-DATE-TIME, and a number if that exists. It is made here, so that runs started together differ.
static void make_default_folder(const char *task, char path[PATH_MAX]) {
    char label[TASK_LABEL_SIZE];
    task_label(task, label);
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    mkdir("runs", 0777);
    const int length = snprintf(path, PATH_MAX, "runs/%s-%s", label, stamp);
    for (int number = 2; mkdir(path, 0777) != 0 && errno == EEXIST; number++)
        snprintf(path + length, (size_t)(PATH_MAX - length), "-%d", number);
}

// From here on SIGINT and SIGTERM wait, in every thread, until take_signal asks for them.
static sigset_t hold_signals(void) {
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &held, NULL);
    signal(SIGPIPE, SIG_IGN); // a closed log must not end the run
    return held;
}

static int take_signal(const sigset_t *held) {
    const int number = sigtimedwait(held, NULL, &(struct timespec){0});
    return number > 0 ? number : 0;
}

static void announce(const Config *config, const Learner *learner, const char *folder, int local_actors) {
    const Progress *progress = learner_progress(learner);
    log_line("training %s for %" PRId64 " frames on %s, into %s", config->task.name, progress->total_frames,
             learner_device(learner), folder);
    if (progress->total_frames <= progress->warmup_frames)
        log_line("all of those frames are warm-up, so nothing will be learnt; raise --frames, or lower "
                 "warmup_frames");
    if (local_actors == 0)
        log_line("listening on %s; start actors with: fac actor --ticket %s%s%s", learner_address(learner),
                 learner_ticket_path(learner), *config->task.code ? " --task " : "", config->task.code);
}

static void conclude(const Arguments *arguments, const Config *config, const Progress *progress,
                     const char *folder) {
    const double seconds = system_seconds() - arguments->launched;
    log_line("done: return %.4g after %" PRId64 " frames, in %.1f s", progress->eval_return, progress->frames,
             seconds);
    if (progress->frames > progress->warmup_frames)
        log_line("the bottleneck was the %s: the learner waited for data %.0f%% of the time",
                 progress->waiting > WAITING_TOO_MUCH ? "actors" : "learner", 100 * progress->waiting);
    log_line("play the policy with: fac eval %s%s%s", folder, *config->task.code ? " --task " : "",
             config->task.code);
    if (arguments_get(arguments, "json"))
        print_json(json_pack("{so? sI sf sf}", "out", json_string(folder), "frames",
                             (json_int_t)progress->frames, "seconds", seconds, "eval_return",
                             progress->eval_return));
}

// Until the run is finished, fails, or gets a signal.
static bool drive(Learner *learner, LocalActors *actors, const sigset_t *held, double launched,
                  int *stopped_by, Error *error) {
    Display display = display_new(launched);
    bool ok = true;
    while (ok && !learner_finished(learner) && !(*stopped_by = take_signal(held))) {
        ok = learner_step(learner, STEP_SECONDS, error);
        display_update(&display, learner_progress(learner));
        // A signal to the whole job may have reached the actors first.
        if (ok && actors->started > 0 && local_actors_reap(actors, true) == 0) {
            *stopped_by = take_signal(held);
            return *stopped_by || fail(error, "every actor has exited. The last good policy is kept.");
        }
    }
    return ok;
}

static void dismiss(Learner *learner, LocalActors *actors) {
    Error ignored;
    for (const double end = system_seconds() + EXIT_SECONDS;
         local_actors_reap(actors, false) > 0 && system_seconds() < end;)
        learner_step(learner, 0.002, &ignored);
    local_actors_kill(actors);
}

int drive_run(const Arguments *arguments, const Config *config, const char *address, int local_actors,
              Error *error) {
    const sigset_t held = hold_signals();
    setenv("OPENBLAS_NUM_THREADS", "1",
           true); // or each local actor would start an idle thread for every core
    char made[PATH_MAX] = "";
    const char *folder = arguments_get(arguments, "out");
    if (!folder) make_default_folder(config->task.name, made);
    if (!folder) folder = made;

    int stopped_by = 0;
    Learner *learner = learner_new(config, folder, address, arguments->launched, error);
    bool ok = learner != NULL;
    if (learner) {
        announce(config, learner, folder, local_actors);
        LocalActors actors = {0};
        ok = local_actors_start(&actors, local_actors, learner_ticket_path(learner), config->task.code,
                                error) &&
             drive(learner, &actors, &held, arguments->launched, &stopped_by, error);
        if (!ok) local_actors_kill(&actors); // they would only repeat the message
        ok = learner_close(learner, ok ? NULL : error->message, ok ? error : &(Error){0}) && ok;
        dismiss(learner, &actors);
        if (ok && stopped_by) log_line("stopped at frame %" PRId64, learner_progress(learner)->frames);
        if (ok && !stopped_by) conclude(arguments, config, learner_progress(learner), folder);
    }
    learner_destroy(&learner);
    if (*made) rmdir(made); // only if the run left it empty
    if (!ok) return (int)error->status;
    return stopped_by ? 128 + stopped_by : STATUS_OK;
}

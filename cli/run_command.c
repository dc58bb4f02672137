#include "cli/run_command.h"

#include "actor/tasks/names.h"
#include "actor/tasks/robot/task_file.h"
#include "cli/drive.h"
#include "cli/trial.h"
#include "common/config_file.h"
#include "common/log.h"
#include "common/numbers.h"
#include "common/system.h"
#include "export/import.h"
#include "learner/evaluations.h"
#include "learner/storage/folder.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

bool run_command_task(Config *config, const char *name, bool has_actors, Error *error) {
    if (!task_spec_choose(&config->task, name, error)) return false;
    TaskSpec *task = &config->task;
    if (task_kind(task->name) != TASK_BUILT_IN && !config_set_default(config, "action_repeat", "1", error))
        return false;
    if (task_is_code(task->name) && !config_set_default(config, "short_episodes", "50", error)) return false;
    if (task_kind(task->name) == TASK_FILE && !task->bundle) {
        task->bundle = task_file_gather(task, error);
        if (!task->bundle) return false;
    }
    // A learner alone may be on a machine that lacks the code.
    const bool ok = (task_is_code(task->name) && !has_actors) || trial_run(task, error);
    if (task->bundle) bundle_forget_compiled(task->bundle);
    return ok;
}

// A task file's own settings go between the preset and all others. So those are read again.
static bool take_recommended(const Arguments *arguments, Config *config, Error *error) {
    char preset[SETTING_TEXT_SIZE];
    config_get(config, setting_find("preset"), preset);
    const Config first = *config;
    const char *file = arguments_get(arguments, "config");
    bool ok = config_from_preset(config, preset, error);
    config->action_repeat = first.action_repeat;
    ok = ok && task_file_recommend(&first.task, config, error) &&
         (!file || config_file_overlay(config, file, error)) && arguments_assign(arguments, config, error);
    config->task = first.task;
    return ok;
}

// "auto" keeps what the run chose at its start, and so its bits.
static void keep_hardware(Config *config, const Config *stored) {
    if (config->device == DEVICE_AUTO) config->device = stored->device;
    if (config->precision == PRECISION_AUTO) config->precision = stored->precision;
    if (config->isa == ISA_AUTO) config->isa = stored->isa;
    if (config->threads == 0 || min_of(config->threads, config->members) == stored->threads)
        config->threads = stored->threads;
    if (config->device != stored->device || config->precision != stored->precision ||
        config->isa != stored->isa || config->threads != stored->threads)
        log_line("with another device, precision, isa or threads, the run is no longer bit-reproducible");
}

// The command's settings go over the run's own. The learner refuses those that cannot change.
static bool read_config(const Arguments *arguments, const char *resumed, Config *config, Error *error) {
    char path[PATH_MAX];
    if (resumed && !file_join(path, resumed, CONFIG_FILE_NAME, error)) return false;
    const bool can_start = arguments->operands[0] || arguments_get(arguments, "config");
    const bool has_settings = resumed && access(path, F_OK) == 0;
    if (!resumed || (can_start && !(has_settings && checkpoint_exists(resumed))))
        return arguments_config(arguments, config, error);
    if (!has_settings)
        return refuse(error, "%s holds no run to resume; name a task to start one there", resumed);

    if (!config_file_load(config, path, NULL, error)) return false;
    const Config stored = *config;
    const char *file = arguments_get(arguments, "config");
    if ((file && !config_file_overlay(config, file, error)) || !arguments_assign(arguments, config, error))
        return false;
    keep_hardware(config, &stored);
    return task_kind(stored.task.name) != TASK_FILE || task_file_recall(&config->task, resumed, error);
}

// A resumed run keeps its task's name, though the code may have moved. A saved Python function moves with its
// folder.
static bool find_moved_code(const Arguments *arguments, const char *resumed, TaskSpec *task, bool has_actors,
                            Error *error) {
    const char *name = arguments->operands[0];
    char saved[PATH_MAX];
    if (!file_join(saved, resumed, SAVED_ENVIRONMENT_NAME, error)) return false;
    if (!name) name = task_kind(task->name) == TASK_PICKLE && access(saved, F_OK) == 0 ? saved : task->name;
    return task_spec_permit(task, name, error) && (!has_actors || trial_run(task, error));
}

static bool read_job(const Arguments *arguments, bool has_actors, Job *job, Error *error) {
    const char *out = arguments_get(arguments, "out");
    const char *resumed = arguments_get(arguments, "resume");
    if (out && resumed && strcmp(out, resumed) != 0)
        return refuse(error, "a run is resumed where it is; leave --out out, or copy the folder first");
    job->learner =
        (LearnerOptions){.folder = resumed ? resumed : out,
                         .resume = resumed != NULL,
                         .listen = has_actors ? LOOPBACK_ADDRESS : arguments_get(arguments, "listen"),
                         .keys = arguments_get(arguments, "keys"),
                         .importer = {import_check, import_demos},
                         .launched = arguments->launched};
    Config *config = &job->config;
    if (!read_config(arguments, resumed, config, error)) return false;
    const char *name = arguments->operands[0] ? arguments->operands[0] : config->task.name;
    if (!*name) return refuse(error, "name a task, as in: %s", arguments->command->example);
    const bool recalled = config->task.bundle != NULL;
    const bool resumes_code = resumed && checkpoint_exists(resumed) && task_is_code(config->task.name);
    const bool found = resumes_code ? find_moved_code(arguments, resumed, &config->task, has_actors, error)
                                    : run_command_task(config, name, has_actors, error);
    if (!found || (config->task.bundle && !recalled && !take_recommended(arguments, config, error)))
        return false;
    job->actors = has_actors ? min_of(min_of(config->envs, system_cores()), MAX_ACTORS) : 0;
    return arguments_integer(arguments, "actors", 1, MAX_ACTORS, &job->actors, error);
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

static void conclude(const Arguments *arguments, const Job *job, const Progress *progress) {
    const double seconds = system_seconds() - progress->started;
    const char *code = job->config.task.code;
    log_line("done: return %.4g after %" PRId64 " frames, in %.1f s", progress->eval_return, progress->frames,
             seconds);
    if (progress->updating > 0)
        log_line("the bottleneck was the %s: the learner waited for data %.0f%% of the time",
                 progress_bottleneck(progress, false), 100 * progress_waiting(progress, false));
    log_line("play the policy with: fac eval %s%s%s", job->learner.folder, *code ? " --task " : "", code);
    if (arguments_get(arguments, "json"))
        print_json(json_pack("{so? sI sf sf}", "out", json_string(job->learner.folder), "frames",
                             (json_int_t)progress->frames, "seconds", seconds, "eval_return",
                             progress->eval_return));
}

static int run_job(const Arguments *arguments, Job job, Error *error) {
    char made[PATH_MAX] = "";
    if (!job.learner.folder) {
        make_default_folder(job.config.task.name, made);
        job.learner.folder = made;
    }
    Progress progress;
    const int status = drive(&job, &progress, error);
    if (*made) rmdir(made); // only if the run left it empty
    if (status == STATUS_OK) conclude(arguments, &job, &progress);
    return status;
}

int run_command_run(const Arguments *arguments, bool has_actors, Error *error) {
    Job job = {0};
    const int status =
        read_job(arguments, has_actors, &job, error) ? run_job(arguments, job, error) : (int)error->status;
    bundle_destroy(&job.config.task.bundle);
    return status;
}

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

// A learner alone may be on a machine that lacks the code.
static bool try_task(const TaskSpec *task, bool has_actors, Error *error) {
    const bool ok = (task_is_code(task->name) && !has_actors) || trial_run(task, error);
    if (task->bundle) bundle_forget_compiled(task->bundle);
    return ok;
}

bool run_command_task(Config *config, const char *name, bool has_actors, Error *error) {
    if (!task_spec_choose(&config->task, name, error)) return false;
    TaskSpec *task = &config->task;
    if (task_kind(task->name) != TASK_BUILT_IN && !config_set_default(config, "action_repeat", "1", error))
        return false;
    // A task file ends its own failed episodes, and its pushes and commands take seconds to come.
    if (task_kind(task->name) == TASK_FILE && !config_set_default(config, "short_episodes", "0", error))
        return false;
    if (task_kind(task->name) == TASK_FILE && !task->bundle) {
        task->bundle = task_file_gather(task, error);
        if (!task->bundle) return false;
    }
    return try_task(task, has_actors, error);
}

// A task file's own settings go between the preset and all others. So those are read again.
static bool take_recommended(const Arguments *arguments, Config *config, Error *error) {
    char preset[SETTING_TEXT_SIZE];
    config_get(config, setting_find("preset"), preset);
    const Config first = *config;
    const char *file = arguments_get(arguments, "config");
    bool ok = config_from_preset(config, preset, error);
    config->action_repeat = first.action_repeat;
    config->short_episodes = first.short_episodes;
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

// With --init, the sizes that nothing has set are the other run's, since its preset may have changed since.
// Whatever is wrong with that run, the learner reports.
static bool take_donors_sizes(Config *config, Error *error) {
    Config donor;
    if (!*config->init || !folder_settings(config->init, &donor, &(Error){0}) ||
        donor.preset != config->preset)
        return true;
    bool ok = true;
    for (const Setting *setting = settings; ok && setting < settings + setting_count; setting++) {
        char value[SETTING_TEXT_SIZE];
        config_get(&donor, setting, value);
        ok = !setting->shapes_networks || config_set_default(config, setting->name, value, error);
    }
    return ok && config_resolve(config, error);
}

static bool start_config(const Arguments *arguments, bool has_actors, Config *config, Error *error) {
    if (!arguments_config(arguments, config, error)) return false;
    const char *name = arguments->operands[0] ? arguments->operands[0] : config->task.name;
    if (!*name) return refuse(error, "name a task, as in: %s", arguments->command->example);
    return run_command_task(config, name, has_actors, error) &&
           (!config->task.bundle || take_recommended(arguments, config, error)) &&
           take_donors_sizes(config, error);
}

// Files move, so for a task that is not built in, `named` only says where it is now. A task file and a saved
// Python function are in the run's folder.
static bool find_task_again(Config *config, const char *named, const char *folder, bool has_actors,
                            Error *error) {
    TaskSpec *task = &config->task;
    const TaskKind kind = task_kind(task->name);
    if (kind == TASK_BUILT_IN) return run_command_task(config, named ? named : task->name, has_actors, error);
    if (kind == TASK_FILE && named && strcmp(basename(named), basename(task->name)) != 0)
        return refuse(error, "the run's task is %s, and %s is another", task->name, named);
    if (kind == TASK_FILE) return task_file_recall(task, folder, error) && try_task(task, has_actors, error);
    char saved[PATH_MAX];
    if (!file_join(saved, folder, SAVED_ENVIRONMENT_NAME, error)) return false;
    if (!named) named = kind == TASK_PICKLE && access(saved, F_OK) == 0 ? saved : task->name;
    return task_spec_permit(task, named, error) && try_task(task, has_actors, error);
}

// The command's settings go over the run's own. The learner refuses those that cannot change.
static bool resume_config(const Arguments *arguments, const char *folder, bool has_actors, Config *config,
                          Error *error) {
    if (!folder_is_run(folder))
        return refuse(error, "%s holds no run to resume; name a task to start one there", folder);
    if (!folder_settings(folder, config, error)) return false;
    const Config stored = *config;
    const char *file = arguments_get(arguments, "config");
    *config->task.name = '\0';
    if ((file && !config_file_overlay(config, file, error)) || !arguments_assign(arguments, config, error))
        return false;
    keep_hardware(config, &stored);

    char named[sizeof stored.task.name];
    memcpy(named, config->task.name, sizeof named);
    memcpy(config->task.name, stored.task.name, sizeof named);
    const char *operand = arguments->operands[0];
    return find_task_again(config, operand || !*named ? operand : named, folder, has_actors, error);
}

// Not a refusal, since one sweep or one task file may serve both algorithms.
static void warn_of_ignored(const Config *config) {
    char value[SETTING_TEXT_SIZE];
    char usual[SETTING_TEXT_SIZE];
    Config preset;
    config_get(config, setting_find("preset"), value);
    config_from_preset(&preset, value, &(Error){0});
    for (const Setting *setting = settings; setting < settings + setting_count; setting++) {
        config_get(config, setting, value);
        config_get(&preset, setting, usual);
        if (config_ignores(config, setting) && strcmp(value, usual) != 0)
            log_line("warning: %s=%s has no effect with this run's algorithm", setting->name, value);
    }
}

static bool read_job(const Arguments *arguments, bool has_actors, Job *job, Error *error) {
    const char *out = arguments_get(arguments, "out");
    const char *resumed = arguments_get(arguments, "resume");
    if (out && resumed && strcmp(out, resumed) != 0)
        return refuse(error, "a run is resumed where it is; leave --out out, or copy the folder first");
    job->learner =
        (LearnerOptions){.folder = resumed ? resumed : out,
                         .resume = resumed != nullptr,
                         .listen = has_actors ? LOOPBACK_ADDRESS : arguments_get(arguments, "listen"),
                         .keys = arguments_get(arguments, "keys"),
                         .importer = {import_check, import_demos},
                         .launched = arguments->launched};
    Config *config = &job->config;
    const bool can_start = arguments->operands[0] || arguments_get(arguments, "config");
    const bool goes_on = resumed && (!can_start || (folder_is_run(resumed) && checkpoint_exists(resumed)));
    if (goes_on ? !resume_config(arguments, resumed, has_actors, config, error)
                : !start_config(arguments, has_actors, config, error))
        return false;
    if (!goes_on) warn_of_ignored(config);
    job->actors = has_actors ? min_of(min_of(config->envs, system_cores()), MAX_ACTORS) : 0;
    return arguments_integer(arguments, "actors", 1, MAX_ACTORS, &job->actors, error);
}

// runs/TASK-DATE-TIME, and a number if that exists. It is made here, so that runs started together differ.
static void make_default_folder(const char *task, char path[PATH_MAX]) {
    char label[TASK_LABEL_SIZE];
    task_label(task, label);
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(nullptr)}, &(struct tm){0}));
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

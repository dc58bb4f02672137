#include "export/import.h"

#include "common/log.h"
#include "common/text.h"
#include "export/minari.h"
#include "export/run_log.h"
#include "learner/storage/folder.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    Demos *demos;
    const Description *task;
    const Description *source; // of a run, whose actions are in its own policy's units
    int64_t episodes, steps;
    double rewards;
} Import;

static bool check_repeat(const PolicyContext *recorded, const Config *config, Error *error) {
    const int repeat = recorded->action_repeat;
    if ((repeat ? repeat : 1) == config->action_repeat) return true;
    if (repeat)
        return refuse(
            error, "it was recorded with action_repeat=%d, and this run has %d. Train with action_repeat=%d",
            repeat, (int)config->action_repeat, repeat);
    return refuse(
        error,
        "it states no action repeat, so a step of it is taken to be one frame, and this run has "
        "action_repeat=%d. Train with action_repeat=1 or, if its actions were held for N frames, add "
        "\"action_repeat\": N to its " MINARI_METADATA,
        (int)config->action_repeat);
}

static bool same_task(const TaskSpec *a, const TaskSpec *b) {
    json_t *first = task_options_to_json(a);
    json_t *second = task_options_to_json(b);
    const bool same = strcmp(a->name, b->name) == 0 && json_equal(first, second);
    json_decref(first);
    json_decref(second);
    return same;
}

static bool check_recording(const PolicyContext *recorded, const Config *config, const Description *task,
                            Error *error) {
    const Description *its = &recorded->description;
    if (its->field_count > 0 && !description_fits(its, task, error)) return false;
    if (!check_repeat(recorded, config, error)) return false;
    if (its->field_count == 0) return true;
    if (fabs(its->control_period - task->control_period) > 1e-9 * task->control_period)
        return refuse(error, "its control period is %g s, and the task's is %g s", its->control_period,
                      task->control_period);
    if (!same_task(&recorded->task, &config->task) || !description_equal(its, task))
        log_line(
            "warning: the demonstrations were recorded in another task, or with other options (%s). Their "
            "rewards are used as they are",
            recorded->task.name);
    return true;
}

static bool rescale_actions(const Import *import, const Fac__Piece *episode, Error *error) {
    const size_t count = (size_t)import->task->action_count;
    for (size_t i = 0; i < episode->n_actions; i++) {
        const ActionField *from = &import->source->actions[i % count];
        const double command = from->centre + from->scale * episode->actions[i];
        if (action_from_command(&import->task->actions[i % count], command, &episode->actions[i], error))
            continue;
        error_prefix(error, "episode %" PRId64 ": step %zu", import->episodes, i / count);
        return false;
    }
    return true;
}

static bool add(void *context, const Fac__Piece *episode, Error *error) {
    Import *import = context;
    if (import->source && !rescale_actions(import, episode, error)) return false;
    import->episodes++;
    import->steps += (int64_t)episode->n_rewards;
    for (size_t t = 0; t < episode->n_rewards; t++) import->rewards += episode->rewards[t];
    return demos_add(import->demos, episode, error);
}

static bool from_run(Import *import, const Config *config, Error *error) {
    RunLog log;
    import->source = &log.context.description;
    const bool ok = run_log_open(&log, config->demos, error) &&
                    check_recording(&log.context, config, import->task, error) &&
                    run_log_read(&log, (EpisodeSink){add, import}, error);
    import->source = nullptr;
    run_log_clear(&log);
    return ok;
}

static bool from_dataset(Import *import, const Config *config, Error *error) {
    char folder[PATH_MAX];
    PolicyContext recorded = {0};
    const bool ok = minari_locate(config->demos, folder, error) &&
                    minari_read_context(folder, &recorded, error) &&
                    check_recording(&recorded, config, import->task, error) &&
                    minari_read(folder, import->task, (EpisodeSink){add, import}, error);
    description_clear(&recorded.description);
    return ok;
}

static bool blame(const Config *config, Error *error) {
    error_prefix(error, "--demos %s", config->demos);
    return false;
}

bool import_check(const Config *config, Error *error) {
    char folder[PATH_MAX];
    return folder_is_run(config->demos) || minari_locate(config->demos, folder, error) ||
           blame(config, error);
}

Demos *import_demos(const Config *config, const Description *task, Error *error) {
    Import import = {.demos = demos_new(task), .task = task};
    if ((folder_is_run(config->demos) ? from_run : from_dataset)(&import, config, error) &&
        (import.episodes > 0 || refuse(error, "it has no episodes"))) {
        log_line(
            "demonstrations: %" PRId64 " episode%s, of %" PRId64 " steps in all and a mean return of %.4g",
            import.episodes, plural(import.episodes), import.steps, import.rewards / (double)import.episodes);
        return import.demos;
    }
    blame(config, error);
    demos_destroy(&import.demos);
    return nullptr;
}

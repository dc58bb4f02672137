#include "actor/evaluation.h"
#include "actor/tasks/robot/task_file.h"
#include "cli/command.h"
#include "cli/recording.h"
#include "common/file.h"
#include "common/log.h"
#include "common/policy_file.h"
#include "common/random.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    int64_t episodes, seed, member;
} Request;

// The first episode has the seed itself. The others' are hashes, so that neighbouring seeds share none.
static uint32_t episode_seed(int64_t seed, int64_t episode) {
    return (uint32_t)(episode == 0 ? (uint64_t)seed
                                   : random_key(random_root(seed, RANDOM_EVAL_COMMAND), (uint64_t)episode));
}

// The means over the episodes.
static void report_metrics(json_t *report, const Description *task, const double *means, bool print) {
    json_t *metrics = json_object();
    for (int i = 0; i < task->metric_count; i++) {
        json_object_set_new(metrics, task->metrics[i], json_real(means[i]));
        if (print) printf("  %-28s %.6g\n", task->metrics[i], means[i]);
    }
    json_object_set_new(report, "metrics", metrics);
}

static bool play(const Arguments *arguments, Evaluation first, Request request, Recording *recording,
                 Error *error) {
    const bool json = arguments_get(arguments, "json");
    json_t *report =
        json_pack("{s[] sf sI s[]}", "returns", "mean", 0.0, "member", (json_int_t)request.member, "seeds");
    const Description *task = &first.player->environment->description;
    double mean = 0;
    double metrics[MAX_TASK_METRICS] = {0};
    bool ok = true;
    for (int64_t episode = 0; ok && episode < request.episodes; episode++) {
        Evaluation evaluation = first;
        evaluation.reset.seed = episode_seed(request.seed, episode);
        evaluation_advance(&evaluation, INT64_MAX);
        if (evaluation.faulted)
            log_line("episode %" PRId64 " was cut after %" PRId64 " steps: %s", episode, evaluation.steps,
                     evaluation.fault.message);
        mean += evaluation.total / (double)request.episodes;
        for (int i = 0; i < task->metric_count; i++)
            metrics[i] += evaluation.metrics[i] / (double)request.episodes;
        json_array_append_new(json_object_get(report, "returns"), json_real(evaluation.total));
        json_array_append_new(json_object_get(report, "seeds"),
                              json_integer((json_int_t)evaluation.reset.seed));
        if (!json) printf("seed %10" PRIu64 "  return %.6g\n", evaluation.reset.seed, evaluation.total);
        ok = recording_end_episode(recording, error);
    }
    ok = ok && recording_save(recording, error);
    json_object_set_new(report, "mean", json_real(mean));
    if (ok && !json) printf("mean %.6g, by member %" PRId64 "\n", mean, request.member);
    report_metrics(report, task, metrics, ok && !json);
    if (ok && json) print_json(json_incref(report));
    json_decref(report);
    return ok;
}

static bool check_task(const PolicyContext *context, const Description *task, const char *path,
                       Error *error) {
    const bool ok =
        description_fits(&context->description, task, error) &&
        (description_equal(&context->description, task) ||
         refuse(error, "it was trained on a task with other observations, actions or control period"));
    if (!ok) error_prefix(error, "the policy %s does not fit %s", path, context->task.name);
    return ok;
}

// `operand` is a run's folder, or a policy that may be in one.
static bool recall_task_file(const char *operand, TaskSpec *task, Error *error) {
    char folder[PATH_MAX];
    char path[PATH_MAX];
    if (!file_join(folder, operand, ".", error)) return false;
    const char *run = access(folder, F_OK) == 0 ? operand : dirname(dirname(folder));
    if (!file_join(path, run, BUNDLE_FILE_NAME, error)) return false;
    if (access(path, F_OK) == 0) return task_file_recall(task, run, error);
    log_line("there is no %s, so the task is %s as it is now (see --task)", path, task->name);
    return true;
}

static bool evaluate(const Arguments *arguments, const Policy *policy, PolicyContext *context, Error *error) {
    Request request = {.episodes = arguments_get(arguments, "video") ? 1 : 10,
                       .member = context->best_member};
    const char *task = arguments_get(arguments, "task");
    task_spec_permit_registered(&context->task);
    if ((task && !task_spec_choose(&context->task, task, error)) ||
        !arguments_integer(arguments, "episodes", 1, 1e6, &request.episodes, error) ||
        !arguments_integer(arguments, "seed", 0, UINT32_MAX, &request.seed, error) ||
        !arguments_integer(arguments, "member", 0, policy->members - 1, &request.member, error) ||
        !arguments_task_options(arguments, &context->task, error))
        return false;
    if (!task && task_kind(context->task.name) == TASK_FILE &&
        !recall_task_file(arguments->operands[0], &context->task, error))
        return false;
    Player *player = player_new(&context->task, context->action_repeat, error);
    if (!player) return false;
    Recording *recording =
        check_task(context, &player->environment->description, arguments->operands[0], error)
            ? recording_new(arguments, player, context, error)
            : nullptr;
    const Evaluation first = {.player = player,
                              .policy = policy,
                              .member = (int)request.member,
                              .reset = {.evaluation = true, .frames = context->frames}};
    const bool ok = recording && play(arguments, first, request, recording, error);
    recording_destroy(&recording);
    player_destroy(&player);
    return ok;
}

static int run(const Arguments *arguments, Error *error) {
    PolicyContext context;
    Policy *policy = policy_load(arguments->operands[0], &context, error);
    if (!policy) return (int)error->status;
    const bool ok = evaluate(arguments, policy, &context, error);
    policy_destroy(&policy);
    description_clear(&context.description);
    bundle_destroy(&context.task.bundle);
    return ok ? STATUS_OK : (int)error->status;
}

const Command eval_command = {
    .name = "eval",
    .operand = "DIR|POLICY",
    .summary = "Play noise-free episodes with a trained policy",
    .example = "fac eval runs/cheetah --episodes 20",
    .options = {{"episodes", "N", "how many (default: 10, or 1 with --video)", false},
                {"seed", "S", "of the first episode; the others' follow from it (default: 0)", false},
                {"member", "K", "which member plays, from 0 (default: the best in the run's last evaluation)",
                 false},
                {"task", "TASK", "play in this one; a plug-in or a Python module must be named here", false},
                {"video", "FILE", "film the episodes, in real time, as FILE.mp4 or FILE.gif", false},
                {"camera", "NAME", "of the video (default: the model's tracking camera)", false},
                {"size", "WxH", "of the video (default: 640x480, or 320x240 for a GIF)", false},
                {"record", "DIR", "write the episodes as a Minari dataset, for example for --demos", false},
                JSON_OPTION},
    .assigns = ASSIGNS_TASK_OPTIONS,
    .run = run,
};

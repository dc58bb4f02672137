#include "actor/tasks/idle.h"
#include "cli/drive.h"
#include "cli/run_command.h"
#include "common/bundle.h"
#include "common/file.h"
#include "learner/evaluations.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// A real run with one iteration a round, so that nearly all the learner's time goes to taking data in.
static const char *const stream_settings[][2] = {
    {"envs", "1024"}, {"round_iterations", "1"}, {"steps_per_iteration", "32768"}, {"warmup_frames", "0"},
    {"threads", "1"}, {"frames", "1e12"},        {"eval_every", "1e12"},           {"log_every", "1e6"}};

typedef struct {
    double seconds, cpu_seconds;
    int64_t frames;
} Reading;

// The clock starts once every actor has joined, and the streams have had time to spread over them.
typedef struct {
    int64_t actors;
    double seconds;
    int rounds; // since then
    Reading first, last;
} Watch;

static bool has_measured(void *context, const Progress *progress) {
    enum { SETTLING_ROUNDS = 3 };
    Watch *watch = context;
    if (progress->frames == watch->last.frames || (watch->rounds == 0 && progress->actors < watch->actors))
        return false;
    watch->last = (Reading){progress->advanced, (double)clock() / CLOCKS_PER_SEC, progress->frames};
    if (++watch->rounds <= SETTLING_ROUNDS) watch->first = watch->last;
    return watch->last.seconds >= watch->first.seconds + watch->seconds;
}

static bool read_job(const Arguments *arguments, Job *job, Watch *watch, Error *error) {
    bool ok = config_from_preset(&job->config, "default", error);
    for (int i = 0; ok && i < COUNT(stream_settings); i++)
        ok = config_set(&job->config, stream_settings[i][0], stream_settings[i][1], error);
    return ok && arguments_assign(arguments, &job->config, error) &&
           arguments_integer(arguments, "actors", 1, MAX_ACTORS, &job->actors, error) &&
           arguments_real(arguments, "seconds", 0.001, 1e5, &watch->seconds, error) &&
           run_command_task(&job->config, arguments->operands[0] ? arguments->operands[0] : idle_task.name,
                            true, error);
}

static void report(const Arguments *arguments, const Job *job, const Watch *watch, const Progress *p) {
    const double steps =
        (double)(watch->last.frames - watch->first.frames) / (double)job->config.action_repeat;
    const double rate = steps / (watch->last.seconds - watch->first.seconds);
    const double capacity = steps / (watch->last.cpu_seconds - watch->first.cpu_seconds);
    if (arguments_get(arguments, "json"))
        print_json(json_pack("{so? so? si si}", "steps_per_second", json_real(rate),
                             "steps_per_learner_cpu_second", json_real(capacity), "actors", p->actors,
                             "streams", p->streams));
    else
        printf("%.0f steps a second from %d actors and %d streams; %.0f for each second of the learner's CPU "
               "time\n",
               rate, p->actors, p->streams, capacity);
}

static int run(const Arguments *arguments, Error *error) {
    char folder[] = "fac-bench-XXXXXX";
    Watch watch = {.seconds = 3};
    Job job = {.actors = 1,
               .enough = has_measured,
               .context = &watch,
               .learner = {.folder = folder, .launched = arguments->launched}};
    const bool ready =
        read_job(arguments, &job, &watch, error) &&
        (mkdtemp(folder) || refuse(error, "cannot make a folder here for the log: %s", strerror(errno)));
    watch.actors = job.actors;
    Progress progress;
    const int status = ready ? drive(&job, &progress, error) : (int)error->status;
    bundle_destroy(&job.config.task.bundle);
    if (!ready) return status;
    file_remove_tree(folder);
    if (status == STATUS_OK) report(arguments, &job, &watch, &progress);
    return status;
}

const Command bench_stream_command = {
    .name = "bench stream",
    .operand = "[TASK]",
    .summary = "Time the way from actors to replay, encrypted and logged in this directory",
    .example = "fac bench stream --actors 64 envs=64 steps_per_iteration=2048 task.sleep=0.002",
    .options = {{"actors", "N", "actor processes (default: 1)", false},
                {"seconds", "S", "about how long to measure (default: 3)", false},
                JSON_OPTION},
    .assigns = ASSIGNS_SETTINGS,
    .run = run,
};

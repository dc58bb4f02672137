#include "actor/check/check.h"

#include "actor/check/repeats.h"
#include "common/memory.h"
#include "common/system.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

// Episodes at the ends of the actions' ranges. There are more while the reward has not changed, since it may
// only be sparse.
enum { EXTREME_EPISODES = 2, SEARCH_FRAMES = 500000, SEARCH_SECONDS = 10 };

static const Range unseen = {INFINITY, -INFINITY};

static void widen(Range *range, double value) {
    if (value < range->low) range->low = value;
    if (value > range->high) range->high = value;
}

static void note_observation(const Probe *probe) {
    for (int i = 0; i < probe->environment->description.observation_size; i++)
        widen(&probe->report->observations[i], probe->observation[i]);
}

static void survey(Probe *probe, Episode episode, int64_t longest) {
    CheckReport *report = probe->report;
    const int metric_count = probe->environment->description.metric_count;
    double total = 0;
    double metrics[MAX_TASK_METRICS] = {0};
    report->episodes++;
    if (!probe_reset(probe, episode)) return;
    note_observation(probe);
    while (probe->frame.end == EPISODE_OPEN) {
        if (probe->frames == longest) {
            probe_found(report, FOUND_ENDLESS, FAULT,
                        "episode %" PRId64 " had not ended after %" PRId64
                        " frames; give the task a time limit, or raise --longest",
                        episode.number, longest);
            return;
        }
        if (!probe_step(probe)) return;
        report->frames++;
        note_observation(probe);
        widen(&report->reward, probe->frame.reward);
        total += probe->frame.reward;
        for (int i = 0; i < metric_count; i++) metrics[i] += probe->metrics[i];
    }
    report->terminated += probe->frame.end == EPISODE_TERMINATED;
    report->truncated += probe->frame.end == EPISODE_TRUNCATED;
    widen(&report->returns, total);
    widen(&report->lengths, (double)probe->frames);
    for (int i = 0; i < metric_count; i++) widen(&report->metrics[i], metrics[i]);
}

static bool endless(const CheckReport *report) {
    return report->findings[FOUND_ENDLESS].severity != NOT_FOUND;
}

static void survey_uniform(Probe *probe, const CheckPlan *plan) {
    CheckReport *report = probe->report;
    const double start = system_seconds();
    const clock_t cpu_start = clock();
    while (report->episodes < plan->episodes && !endless(report))
        survey(probe, probe_episode(plan, report->episodes), plan->longest);
    report->timed_frames = report->frames;
    report->seconds = system_seconds() - start;
    report->cpu_seconds = (double)(clock() - cpu_start) / CLOCKS_PER_SEC;
}

static void survey_extremes(Probe *probe, const CheckPlan *plan) {
    CheckReport *report = probe->report;
    const double deadline = system_seconds() + SEARCH_SECONDS;
    for (int i = 0; !endless(report); i++) {
        const bool searching = report->reward.low == report->reward.high && check_count(report, FAULT) == 0 &&
                               report->frames < SEARCH_FRAMES && system_seconds() < deadline;
        if (i >= EXTREME_EPISODES && !searching) return;
        Episode episode = probe_episode(plan, report->episodes);
        episode.reset.evaluation = i % 2;
        episode.hold = (int64_t[]){4, 32, 1, 16, 8, 64, 2}[i % 7];
        survey(probe, episode, plan->longest);
    }
}

static void judge_reward(CheckReport *report) {
    const double reward = report->reward.low;
    if (reward != report->reward.high || report->frames < 2) return;
    if (report->terminated > 0 && report->returns.low < report->returns.high)
        probe_found(report, FOUND_CONSTANT_REWARD, WARNING,
                    "the reward never changes from %g, so only an episode's length can be learnt", reward);
    else
        probe_found(report, FOUND_CONSTANT_REWARD, FAULT,
                    "the reward never changes: it was %g in all %" PRId64
                    " frames; if it is sparse, random actions do not find it",
                    reward, report->frames);
}

static void judge_observations(CheckReport *report, const Description *description) {
    int constant = 0;
    char first[ELEMENT_NAME_SIZE];
    for (int i = 0; i < description->observation_size; i++)
        if (report->observations[i].low == report->observations[i].high && constant++ == 0)
            probe_element_name(description, i, first);
    if (constant > 0 && report->frames > 1)
        probe_found(report, FOUND_CONSTANT_OBSERVATION, WARNING,
                    "%d of the %d observations never changed; the first is %s", constant,
                    description->observation_size, first);
}

void check_task(Environment *environment, const TaskSpec *task, const CheckPlan *plan, CheckReport *report) {
    const Description *description = &environment->description;
    *report = (CheckReport){.observations = memory_new((size_t)description->observation_size, sizeof(Range)),
                            .reward = unseen,
                            .returns = unseen,
                            .lengths = unseen};
    for (int i = 0; i < description->observation_size; i++) report->observations[i] = unseen;
    for (int i = 0; i < description->metric_count; i++) report->metrics[i] = unseen;

    Probe *probe = probe_new(environment, report);
    const Trace first = repeats_trace(probe, probe_episode(plan, 0), nullptr);
    survey_uniform(probe, plan);
    survey_extremes(probe, plan);
    repeats_check(probe, task, plan, first);
    free(probe);
    judge_reward(report);
    judge_observations(report, description);
}

int check_count(const CheckReport *report, Severity severity) {
    int count = 0;
    for (int kind = 0; kind < FINDING_KINDS; kind++) count += report->findings[kind].severity == severity;
    return count;
}

Range check_field_range(const CheckReport *report, const Description *description, int field) {
    const Range *elements = report->observations;
    for (int i = 0; i < field; i++) elements += description->fields[i].size;
    Range range = unseen;
    for (int i = 0; i < description->fields[field].size; i++)
        range = (Range){fmin(range.low, elements[i].low), fmax(range.high, elements[i].high)};
    return range;
}

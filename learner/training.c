#include "learner/training.h"

#include "common/numbers.h"
#include "common/system.h"
#include "learner/episodes.h"

#include <inttypes.h>
#include <stdlib.h>

struct Training {
    const Plan *plan;
    Compute *compute;
    Experience *experience;
    Episodes *episodes;
    Agent *agent;
    int64_t version;
    double update_seconds, wait_seconds;

    AgentReport sums; // since the last line, each round's weighted by its iterations
    int64_t summed_iterations;
};

Training *training_new(const Config *config, const Plan *plan, const Description *task, Demos *demos,
                       Compute *compute, Error *error) {
    Training *t = memory_new(1, sizeof *t);
    t->plan = plan;
    t->compute = compute;
    t->episodes = episodes_new(task, plan, config->gamma);
    t->experience = experience_new(config, task, compute, error);
    if (t->experience && (!demos || experience_hold_demos(t->experience, demos, task, error)))
        t->agent = agent_new(config, task, compute, &t->experience->data, error);
    if (t->agent) t->agent->report(t->agent, &t->sums); // for the names
    if (!t->agent) training_destroy(&t);
    return t;
}

void training_destroy(Training **training) {
    Training *self = *training;
    if (!self) return;
    agent_destroy(&self->agent);
    experience_destroy(&self->experience);
    episodes_destroy(&self->episodes);
    free(self);
    *training = nullptr;
}

Agent *training_agent(const Training *training) {
    return training->agent;
}

static void keep(Training *t, State *state) {
    agent_keep(t->agent, t->compute, state);
    experience_keep(t->experience, state);
    episodes_keep(t->episodes, state);
    state_keep(state, "training.update_seconds", DTYPE_F64, &t->update_seconds, 1);
    state_keep(state, "training.wait_seconds", DTYPE_F64, &t->wait_seconds, 1);
    state_keep_count(state, "training.summed_iterations", &t->summed_iterations, 0, INT64_MAX / 2);
    for (int i = 0; i < t->sums.count; i++) {
        char name[64];
        snprintf(name, sizeof name, "training.sum.%s", t->sums.metrics[i].name);
        // One that an older fac did not report starts from 0.
        if (!state_restoring(state) || state_length(state, name) > 0)
            state_keep(state, name, DTYPE_F64, &t->sums.metrics[i].value, 1);
    }
}

State *training_save(Training *training, Error *error) {
    State *state = state_new();
    keep(training, state);
    if (!training->compute->finish(training->compute, error)) state_destroy(&state);
    return state;
}

bool training_restore(Training *t, const Checkpoint *checkpoint, JournalOf journal, Error *error) {
    keep(t, checkpoint->state);
    if (!state_check(checkpoint->state, error)) return false;
    t->version = plan_replay_start(t->plan, checkpoint->version);
    JournalReader *reader = journal_reader_new(journal, t->version, error);
    bool ok = reader != nullptr;
    for (Round *round; ok && t->version < checkpoint->version; t->version++) {
        ok = journal_read(reader, &round, error) &&
             (round || fail(error, "the log ends before the checkpoint"));
        if (ok) experience_recall(t->experience, round);
        round_destroy(&round);
    }
    journal_reader_destroy(&reader);
    return ok;
}

// The value range is not taken over. It only ever grows, the rewards may have changed their size, and the
// critics count in its bins, whatever those are worth.
bool training_prime(Training *t, State *donor, Demos *demos, Error *error) {
    if (donor) {
        agent_adopt(t->agent, t->compute, donor);
        normaliser_keep(&t->experience->normaliser, donor);
        if (!state_check(donor, error)) return false;
    }
    if (demos) experience_count_demos(t->experience, demos);
    return true;
}

void version_clear(Version *version) {
    state_destroy(&version->state);
    policy_destroy(&version->policy);
    json_decref(version->line);
    version->line = nullptr;
}

static json_t *take_line(Training *t) {
    const Plan *plan = t->plan;
    json_t *line = json_pack("{sI sI sf sf sf}", "frames", (json_int_t)plan_frames(plan, t->version),
                             "iterations", (json_int_t)plan_iterations(plan, t->version), "seconds", 0.0,
                             "update_seconds", t->update_seconds, "wait_seconds", t->wait_seconds);
    episodes_report(t->episodes, line);
    if (t->summed_iterations == 0) return line;

    for (int i = 0; i < t->sums.count; i++)
        json_object_set_new(line, t->sums.metrics[i].name,
                            json_real(t->sums.metrics[i].value / (double)t->summed_iterations));
    const int64_t round = t->version - 1;
    const int64_t lag = plan_iterations(plan, round) - plan_iterations(plan, plan_version(plan, round));
    json_object_set_new(line, "lag_iterations", json_integer(lag));
    if (t->experience->bins > 1) {
        const Interval range = value_range_get(&t->experience->range);
        json_object_update_new(line, json_pack("{sf sf}", "value_low", range.low, "value_high", range.high));
    }
    for (int i = 0; i < t->sums.count; i++) t->sums.metrics[i].value = 0;
    t->summed_iterations = 0;
    return line;
}

static bool diverged(const Training *t, const char *what, Error *error) {
    return fail(error,
                "training diverged by frame %" PRId64
                ": %s is not finite. Lower learning_rate or, with bins=1, "
                "the size of the rewards. The last good policy is kept.",
                plan_frames(t->plan, t->version), what);
}

bool training_version(Training *t, Version *version, Error *error) {
    *version = (Version){.number = t->version};
    if (plan_logs(t->plan, t->version)) version->line = take_line(t);
    if (!plan_publishes(t->plan, t->version)) return true;
    Policy *policy = version->policy = t->agent->publish(t->agent);
    normaliser_read(&t->experience->normaliser, policy->layers[0].inputs, policy->mean, policy->scale);
    const bool ok =
        t->compute->finish(t->compute, error) &&
        (all_finite(policy->values, policy->value_count) || diverged(t, "a weight of the policy", error));
    if (!ok) version_clear(version);
    return ok;
}

static bool take_report(Training *t, int64_t iterations, Error *error) {
    AgentReport report;
    t->agent->report(t->agent, &report);
    if (!t->compute->finish(t->compute, error)) return false;
    t->summed_iterations += iterations;
    for (int i = 0; i < report.count; i++) {
        if (!isfinite(report.metrics[i].value)) return diverged(t, report.metrics[i].name, error);
        t->sums.metrics[i].value += report.metrics[i].value * (double)iterations;
    }
    value_range_widen(&t->experience->range, report.clipped_low, report.clipped_high);
    return true;
}

bool training_consume(Training *t, const Round *round, double waited, const atomic_bool *stop,
                      Version *version, Error *error) {
    experience_add(t->experience, round);
    episodes_add(t->episodes, round);
    const int64_t first = plan_iterations(t->plan, t->version);
    const int64_t end = plan_iterations(t->plan, ++t->version);
    if (first == 0) waited = 0;
    t->wait_seconds += waited;

    const double began = system_seconds();
    for (int64_t iteration = first; iteration < end; iteration++) {
        if (*stop) return fail(error, "stopped");
        if (!t->agent->update(t->agent, iteration, error)) return false;
    }
    if (end > first && !take_report(t, end - first, error)) return false;
    const double took = end > first ? system_seconds() - began : 0;
    t->update_seconds += took;

    if (!training_version(t, version, error)) return false;
    version->update_seconds = took;
    version->wait_seconds = waited;
    return true;
}

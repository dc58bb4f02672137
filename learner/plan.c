#include "learner/plan.h"

#include "common/numbers.h"

Plan plan_new(const Config *config) {
    Plan plan = {.streams = (int)config->envs,
                 .lag = (int)config->lag,
                 .members = config_actors(config),
                 .eval_episodes = (int)config->eval_episodes,
                 .short_episodes = config->short_episodes,
                 .eval_every = config->eval_every,
                 .log_every = config->log_every,
                 .policy_every = config->policy_every,
                 .steps_per_iteration = config->steps_per_iteration,
                 .averaging = config->averaging};
    const double round_steps = (double)config->round_iterations * config->steps_per_iteration;
    plan.segment_steps = divide_up(max_of(llround(round_steps), 1), config->envs);
    plan.round_frames = plan.segment_steps * config->envs * config->action_repeat;
    plan.warmup_rounds = divide_up(config->warmup_frames, plan.round_frames);
    plan.random_rounds = *config->init ? 0 : plan.warmup_rounds;
    plan.rounds = divide_up(config->frames, plan.round_frames);
    plan.replay_rounds = divide_up(divide_up(config->replay_size, config->envs), plan.segment_steps);
    return plan;
}

int64_t plan_frames(const Plan *plan, int64_t version) {
    return version * plan->round_frames;
}

// From the total, so that the ratio of updates to data is exact however a round divides.
int64_t plan_iterations(const Plan *plan, int64_t version) {
    const int64_t steps = max_of(version - plan->warmup_rounds, 0) * plan->segment_steps * plan->streams;
    return (int64_t)((double)steps / plan->steps_per_iteration + 1e-6);
}

// The window grows with the run, so that the average neither lags in a short run nor jitters in a long one.
double plan_average_weight(const Plan *plan, int64_t version) {
    const double iterations = (double)plan_iterations(plan, version);
    const double latest = iterations - (double)plan_iterations(plan, version - 1);
    const double window = plan->averaging * iterations;
    return latest < window ? latest / window : 1;
}

int64_t plan_version(const Plan *plan, int64_t round) {
    return max_of(round - plan->lag, 0);
}

int64_t plan_replay_start(const Plan *plan, int64_t version) {
    return max_of(version - plan->replay_rounds, 0);
}

// Where nothing ends an episode early, a body that falls over spends the rest of it there. Replay then holds
// little else, and the policy learns to get along on its back. Frequent fresh starts keep the upright states
// in view.
int64_t plan_step_limit(const Plan *plan, int stream, int64_t round) {
    enum { WHOLE_EVERY = 4, GROWS_AFTER_EPISODES = 2000 };
    if (plan->short_episodes == 0 || stream % WHOLE_EVERY == 0) return 0;
    return max_of(plan->short_episodes, round * plan->segment_steps * plan->streams / GROWS_AFTER_EPISODES);
}

static bool reaches_multiple(const Plan *plan, int64_t version, int64_t frames) {
    return plan_frames(plan, version) / frames > plan_frames(plan, version - 1) / frames;
}

bool plan_keeps_policy(const Plan *plan, int64_t version) {
    return plan->policy_every > 0 && version > 0 && reaches_multiple(plan, version, plan->policy_every);
}

bool plan_evaluates(const Plan *plan, int64_t version) {
    return version == 0 || version == plan->rounds || reaches_multiple(plan, version, plan->eval_every) ||
           plan_keeps_policy(plan, version);
}

bool plan_logs(const Plan *plan, int64_t version) {
    return plan_evaluates(plan, version) || reaches_multiple(plan, version, plan->log_every);
}

bool plan_publishes(const Plan *plan, int64_t version) {
    return plan_evaluates(plan, version) || version + plan->lag >= plan->random_rounds;
}

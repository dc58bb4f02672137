// The steps that every algorithm's iteration has: drawing a batch, and Adam.
#include "common/random.h"
#include "learner/agent/ensemble.h"

// Where a member's share of a batch starts.
static int share_start(const Ensemble *e, int member) {
    return (int)(e->config.batch * member / e->config.members);
}

Tensor team_rows(const Ensemble *e, const Team *team, Tensor batch) {
    const int first = share_start(e, team->first);
    return tensor_rows(batch, first, share_start(e, team->first + team->count) - first);
}

uint64_t ensemble_key(const Ensemble *e, int update, int purpose) {
    return random_key(random_key(random_root(e->config.seed, RANDOM_UPDATE), (uint64_t)update),
                      (uint64_t)purpose);
}

static void draw(const Ensemble *e, Team *team, Sample batch, bool demos, int first, int end) {
    const int rows = end - first;
    if (rows == 0) return;
    batch = (Sample){.replay = demos ? e->data.demos : e->data.replay,
                     .key = batch.key,
                     .first_row = first,
                     .return_steps = (int)e->config.return_steps,
                     .gamma = (float)e->config.gamma,
                     .recency = demos ? 1 : (float)e->config.recency,
                     .observation = tensor_rows(batch.observation, first, rows),
                     .action = tensor_rows(batch.action, first, rows),
                     .reward = tensor_rows(batch.reward, first, rows),
                     .discount = tensor_rows(batch.discount, first, rows),
                     .next_observation = tensor_rows(batch.next_observation, first, rows),
                     .change = tensor_rows(batch.change, first, rows)};
    RUN(&team->work, sample, &batch);
}

// Each lane draws its members' shares of the batch. Every share has its part of the demonstrations.
static void sample(const Ensemble *e, Team *team, int update, Sample batch) {
    const double share = e->data.demos.rows ? e->config.demo_share : 0;
    const int together = share > 0 ? 1 : team->count;
    batch.key = ensemble_key(e, update, 0);
    for (int m = team->first; m < team->first + team->count; m += together) {
        const int first = share_start(e, m);
        const int end = share_start(e, m + together);
        const int split = first + (int)(share * end) - (int)(share * first);
        draw(e, team, batch, true, first, split);
        draw(e, team, batch, false, split, end);
    }
}

void ensemble_sample_transitions(const Ensemble *e, Team *team, int update) {
    const int observations = e->observations.cols;
    sample(e, team, update,
           (Sample){.observation = tensor_cols(e->inputs, 0, observations),
                    .action = tensor_cols(e->inputs, observations, e->inputs.cols - observations),
                    .reward = e->rewards,
                    .discount = e->discounts,
                    .next_observation = e->next_observations,
                    .change = e->changes});
}

void ensemble_sample_states(const Ensemble *e, Team *team) {
    sample(e, team, (int)e->config.critic_updates, (Sample){.observation = e->observations});
}

static void descend(const Ensemble *e, Team *team, Adam adam, int step, int64_t steps) {
    adam.learning_rate = (float)e->config.learning_rate;
    adam.decay = e->config.rate_decay;
    adam.tau = (float)e->config.tau;
    adam.step = step;
    adam.steps_per_iteration = (int)steps;
    RUN(&team->work, adam, &adam);
}

void ensemble_descend_own(const Ensemble *e, Team *team, const Parameters *set, int step, int64_t steps) {
    descend(e, team, parameters_adam(set, team->first, team->count, 0, set->size), step, steps);
}

void ensemble_descend_shared(const Ensemble *e, Team *team, const Parameters *set, int step, int64_t steps) {
    const int lanes = e->compute->lanes;
    const int first = (int)((int64_t)set->size * team->index / lanes);
    const int end = (int)((int64_t)set->size * (team->index + 1) / lanes);
    work_sync(&team->work);
    descend(e, team, parameters_adam(set, 0, set->members, first, end - first), step, steps);
}

// An iteration of soft actor-critic with a tuned temperature. Lanes divide the critics' step by critics. All
// that involves the one actor they divide by rows.
#include "learner/agent/soft.h"

enum { KEY_NOISE = 1, KEY_SUBSET };

// What some critics make of the actor's actions, on the lane's rows.
typedef struct {
    ActorPass actor;
    Gaussian draw;
    LayerPass critic[MAX_SOFT_CRITIC_LAYERS];
    SoftValue value;
} Judgement;

// a ~ pi(s), then Q(s, a). It leaves j->value to be finished and run.
static void judge(const Soft *s, Team *team, Judgement *j, int update, Tensor states, Tensor noise,
                  Tensor critics) {
    const Ensemble *e = &s->base;
    Work *work = &team->work;
    states = team_rows(e, team, states);
    const Tensor inputs = work_like(work, FORM_OPERAND, team_rows(e, team, e->inputs));
    j->draw.output = actor_net_forward(work, &j->actor, &s->actor, s->actors.value, states);
    j->draw.noise = team_rows(e, team, noise);
    j->draw.action = tensor_cols(inputs, states.cols, noise.cols);
    j->draw.log_density = arena_tensor(&work->arena, FORM_EXACT, 1, states.rows, 1);
    RUN(work, normal, j->draw.noise, ensemble_key(e, update, KEY_NOISE), team->first);
    RUN(work, gaussian, &j->draw);
    RUN(work, copy, tensor_cols(inputs, 0, states.cols), states);
    j->value = (SoftValue){
        .outputs = chain_forward(work, j->critic, s->critic, s->critic_layers, critics, inputs, FORM_EXACT),
        .log_density = j->draw.log_density,
        .log_temperature = span_view(s->log_temperature, s->temperature.value)};
}

// V(s') = the least Q(s', a') of a random subset of the targets - temperature * log pi(a' | s').
static void value_next_states(const Soft *s, Team *team, int update) {
    const Ensemble *e = &s->base;
    Work *work = &team->work;
    Tensor targets = s->critics.target;
    if (e->config.target_critics < targets.members) {
        targets = arena_tensor(&work->arena, FORM_BOTH, (int)e->config.target_critics, 1, targets.cols);
        RUN(work, subset, targets, s->critics.target, ensemble_key(e, update, KEY_SUBSET));
    }
    Judgement j;
    work->forward_only = true;
    judge(s, team, &j, update, e->next_observations, s->next_noise, targets);
    work->forward_only = false;
    j.value.values = team_rows(e, team, s->next_values);
    RUN(work, soft_value, &j.value);
    work_release(work, 0);
}

// Every critic's squared error against r + discount * V(s').
static void update_critics(const Soft *s, Team *team, int update) {
    const Ensemble *e = &s->base;
    Work *work = &team->work;
    work->arena.used = 0;
    ensemble_sample_transitions(e, team, update);
    value_next_states(s, team, update);
    work_sync(work);

    LayerPass critic[MAX_SOFT_CRITIC_LAYERS];
    const TdLoss loss = {.output = chain_forward(work, critic, s->critic, s->critic_layers,
                                                 team_members(team, s->critics.value), e->inputs, FORM_EXACT),
                         .next_scores = s->next_values,
                         .reward = e->rewards,
                         .discount = e->discounts,
                         .mean_target = true,
                         .stats = team_members(team, e->stats)};
    RUN(work, td_loss, &loss);
    chain_backward(work, critic, s->critic_layers,
                   parameters_gradient(&s->critics, team->first, team->count, 0), loss.output, NO_TENSOR);
    work_release(work, 0);
    ensemble_descend_own(e, team, &s->critics, update, e->config.critic_updates);
    work_sync(work);
}

// The actor's loss is the mean of -V(s), and the temperature's is temperature * (entropy - its target).
static void update_actor(const Soft *s, Team *team) {
    const Ensemble *e = &s->base;
    Work *work = &team->work;
    ensemble_sample_states(e, team);
    Judgement j;
    judge(s, team, &j, (int)e->config.critic_updates, e->observations, s->noise, s->critics.value);
    j.value.mean = e->config.actor_value == ACTOR_VALUE_MEAN;
    j.value.share = 1 / (float)e->config.batch;
    j.value.stats = tensor_member(e->stats, team->first);
    RUN(work, soft_value, &j.value);

    const GaussianGradient gradient = {
        .actions =
            arena_tensor(&work->arena, FORM_EXACT, s->critics.members, j.draw.noise.rows, s->noise.cols),
        .log_temperature = j.value.log_temperature,
        .dlog_temperature =
            span_view(s->log_temperature, parameters_gradient(&s->temperature, 0, 1, team->index)),
        .target_entropy = (float)(e->config.target_entropy * s->noise.cols),
        .share = j.value.share,
        .stats = j.value.stats};
    chain_backward(work, j.critic, s->critic_layers, NO_TENSOR, j.value.outputs, gradient.actions);
    RUN(work, gaussian_backward, &j.draw, &gradient);
    chain_backward(work, j.actor.layers, ACTOR_LAYERS, parameters_gradient(&s->actors, 0, 1, team->index),
                   j.draw.output, NO_TENSOR);
    work_release(work, 0);

    ensemble_descend_shared(e, team, &s->actors, 0, 1);
    ensemble_descend_shared(e, team, &s->temperature, 0, 1);
}

void soft_iterate(Ensemble *ensemble, Team *team) {
    const Soft *s = (Soft *)ensemble;
    for (int update = 0; update < ensemble->config.critic_updates; update++) update_critics(s, team, update);
    update_actor(s, team);
}

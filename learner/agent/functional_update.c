// Algorithm 3 of "Functional Critic Modeling for Provably Convergent Off-Policy Actor-Critic", whose lines
// and equations the comments cite. Every lane runs this for its own members.
#include "learner/agent/functional.h"

// inputs = (s, pi(s)) for the lane's actors. Returns their outputs before tanh.
static Tensor act(const Functional *f, Team *team, ActorPass *pass, Tensor states, Tensor noise,
                  Tensor inputs) {
    Work *work = &team->work;
    const Tensor raw = actor_net_forward(work, pass, &f->actor, team_members(team, f->actors.value), states);
    RUN(work, copy, tensor_cols(inputs, 0, states.cols), states);
    RUN(work, squash, tensor_cols(inputs, states.cols, raw.cols), raw, noise,
        (float)f->base.config.target_noise);
    return raw;
}

// One pass of one encoder over some actors.
typedef struct {
    int encoder, first_actor, actors;
} Encoding;

static int encoding_count(const Functional *f, const Team *team) {
    if (f->base.config.hide_code) return 0;
    return f->base.config.encoder == ENCODER_SHARED ? 1 : team->count;
}

// A shared encoder takes the lane's own actors. A critic's own encoder takes every actor in the critic's
// step, and the critic's partner in the actor's.
static Encoding encoding_at(const Functional *f, const Team *team, int index, bool critic_step) {
    if (f->base.config.encoder == ENCODER_SHARED) return (Encoding){0, team->first, team->count};
    const int member = team->first + index;
    return critic_step ? (Encoding){member, 0, f->actors.members} : (Encoding){member, member, 1};
}

static Tensor encode(const Functional *f, Team *team, int index, Encoding e) {
    return encoder_net_forward(&team->work, &f->encodings[team->index][index], &f->encoder,
                               tensor_member(f->encoders.value, e.encoder),
                               tensor_members(f->actors.value, e.first_actor, e.actors));
}

// Line 13 and equation 11: the target critics' scores for every actor's code and next action.
static void score_next_states(const Functional *f, Team *team, int update) {
    Work *work = &team->work;
    const size_t mark = work->arena.used;
    work->forward_only = true;

    const bool cross = f->base.config.pairing == PAIRING_CROSS;
    const Tensor states =
        cross ? f->base.next_observations
              : team_members(team, tensor_split(f->base.next_observations, f->actors.members));
    const Tensor noise = f->base.config.target_noise > 0 ? team_members(team, f->noise) : NO_TENSOR;
    ActorPass actor;
    RUN(work, normal, noise, ensemble_key(&f->base, update, 1), team->first);
    act(f, team, &actor, states, noise, team_members(team, f->next_inputs));
    work_release(work, mark);
    work_sync(work);

    CriticPass target;
    const Tensor output =
        critic_net_forward(work, &target, &f->critic, team_members(team, f->critics.target),
                           team_members(team, f->codes), tensor_join(f->next_inputs), false);
    RUN(work, score, team_members(team, f->next_scores), output, 0);
    work->forward_only = false;
    work_release(work, mark);
}

// The critics' gradients for the codes go back through the encoders, to the probes.
static void update_encoders(const Functional *f, Team *team, int update) {
    Work *work = &team->work;
    const bool shared = f->base.config.encoder == ENCODER_SHARED;
    for (int i = 0; i < encoding_count(f, team); i++) {
        const Encoding e = encoding_at(f, team, i, true);
        const Tensor pulls =
            tensor_rows(shared ? f->dcodes : tensor_member(f->dcodes, e.encoder), e.first_actor, e.actors);
        const Tensor dcodes = work_like(work, FORM_EXACT, tensor_member(pulls, 0));
        RUN(work, sum, dcodes, pulls, 1);
        encoder_net_backward(work, &f->encodings[team->index][i], &f->encoder,
                             parameters_gradient(&f->encoders, e.encoder, 1, shared ? team->index : 0),
                             NO_TENSOR, dcodes);
    }
    ensemble_descend_shared(&f->base, team, &f->encoders, update, f->base.config.critic_updates);
}

// Lines 11 to 16.
static void update_critics(const Functional *f, Team *team, int update) {
    Work *work = &team->work;
    ensemble_sample_transitions(&f->base, team, update);
    work_sync(work);

    // Equations 9 and 10: the critics and their targets share the actors' codes.
    for (int i = 0; i < encoding_count(f, team); i++) {
        const Encoding e = encoding_at(f, team, i, true);
        const Tensor codes = encode(f, team, i, e);
        RUN(work, copy, tensor_rows(tensor_member(f->codes, e.encoder), e.first_actor, e.actors), codes);
    }
    score_next_states(f, team, update);

    // Line 14 and equation 12, on actors x transitions.
    const size_t mark = work->arena.used;
    CriticPass critic;
    const TdLoss loss = {.output = critic_net_forward(work, &critic, &f->critic,
                                                      team_members(team, f->critics.value),
                                                      team_members(team, f->codes), f->base.inputs,
                                                      f->base.config.pairing == PAIRING_CROSS),
                         .next_scores = f->next_scores,
                         .reward = f->base.rewards,
                         .discount = f->base.discounts,
                         .first_critic = team->first,
                         .mean_target = f->base.config.bootstrap == BOOTSTRAP_MEAN,
                         .optimism = (float)f->base.config.optimism,
                         .scale = f->base.data.value_scale,
                         .stats = team_members(team, f->base.stats)};

    // Beyond the paper: the next observation tells far more than the reward of what an action did.
    if (tensor_present(f->base.changes)) {
        const Tensor predicted =
            critic_net_predict(work, &critic, &f->critic, team_members(team, f->critics.value));
        RUN(work, dynamics_loss, predicted, f->base.changes, (float)f->base.config.dynamics, loss.stats);
    }
    work_sync(work);
    RUN(work, td_loss, &loss);
    critic_net_backward(work, &critic, parameters_gradient(&f->critics, team->first, team->count, 0),
                        loss.output, team_members(team, f->dcodes), NO_TENSOR);
    work_release(work, mark);

    // Adam also moves the targets: line 16.
    ensemble_descend_own(&f->base, team, &f->critics, update, f->base.config.critic_updates);
    work_sync(work);
    if (!f->base.config.hide_code) update_encoders(f, team, update);
}

// Lines 18 to 22 and equation 4: actor i reaches critic i through its action, and through its code.
static void update_actors(const Functional *f, Team *team) {
    Work *work = &team->work;
    const Tensor states = f->base.observations;
    const Tensor stats = team_members(team, f->base.stats);
    ensemble_sample_states(&f->base, team);
    work_sync(work);

    const Tensor codes = arena_tensor(&work->arena, FORM_EXACT, team->count, 1, f->codes.cols);
    RUN(work, copy, codes, NO_TENSOR);
    for (int i = 0; i < encoding_count(f, team); i++) {
        const Encoding e = encoding_at(f, team, i, false);
        const Tensor encoded = encode(f, team, i, e);
        RUN(work, copy, tensor_join(tensor_members(codes, i, e.actors)), encoded);
    }
    ActorPass actor;
    const Tensor inputs =
        arena_tensor(&work->arena, FORM_OPERAND, team->count, states.rows, f->base.inputs.cols);
    const Tensor raw = act(f, team, &actor, states, NO_TENSOR, inputs);

    // The loss is minus the mean score.
    const Tensor scores = work_like(work, FORM_EXACT, tensor_cols(raw, 0, 1));
    const Tensor draw = work_like(work, FORM_EXACT, raw);
    const Tensor dcodes = work_like(work, FORM_EXACT, codes);
    const size_t mark = work->arena.used;
    CriticPass critic;
    const Tensor output = critic_net_forward(work, &critic, &f->critic, team_members(team, f->critics.value),
                                             codes, inputs, false);
    RUN(work, score, scores, output, -1 / (float)states.rows);
    critic_net_backward(work, &critic, NO_TENSOR, output, dcodes, draw);
    work_release(work, mark);

    // The first term.
    const Tensor first_term = parameters_gradient(&f->actors, team->first, team->count, THROUGH_ACTION);
    RUN(work, squash_backward, draw, raw);
    RUN(work, saturation, draw, raw, scores, (float)f->base.config.saturation, stats);
    chain_backward(work, actor.layers, ACTOR_LAYERS, first_term, draw, NO_TENSOR);
    RUN(work, add_squares, tensor_cols(stats, STAT_FIRST_TERM, 1), first_term);

    // The second term.
    const Tensor second_term = parameters_gradient(&f->actors, team->first, team->count, THROUGH_CODE);
    for (int i = 0; f->base.config.second_term > 0 && i < encoding_count(f, team); i++) {
        const int actors = encoding_at(f, team, i, false).actors;
        const Tensor pull = tensor_join(tensor_members(dcodes, i, actors));
        RUN(work, sum, pull, pull, (float)f->base.config.second_term);
        encoder_net_backward(work, &f->encodings[team->index][i], &f->encoder, NO_TENSOR,
                             tensor_members(second_term, i, actors), pull);
    }
    RUN(work, add_squares, tensor_cols(stats, STAT_SECOND_TERM, 1), second_term);

    ensemble_descend_own(&f->base, team, &f->actors, 0, 1);
}

void functional_iterate(Ensemble *ensemble, Team *team) {
    const Functional *f = (Functional *)ensemble;
    for (int update = 0; update < ensemble->config.critic_updates; update++) {
        team->work.arena.used = 0;
        update_critics(f, team, update);
    }
    work_release(&team->work, 0);
    update_actors(f, team);
}

// The critics' view of a policy that need not be one of the actors. It changes none of the agent's state.
#include "common/memory.h"
#include "common/random.h"
#include "learner/agent/functional.h"

#include <stdlib.h>

enum { ROWS = 512, VIEWS = 3 }; // the views are (s, a), (s, pi(s)) and (s', pi(s'))

typedef struct {
    const Functional *f;
    Work work;
    Tensor actor; // its flat parameters, which come first in the arena
    Tensor rewards, discounts, features, scores;
} Survey;

static void survey(Survey *s) {
    const Functional *f = s->f;
    Work *work = &s->work;
    const int observations = f->base.observations.cols;
    work->arena.used = 0;
    s->actor = arena_tensor(&work->arena, FORM_BOTH, 1, 1, f->actors.size);
    s->rewards = arena_tensor(&work->arena, FORM_EXACT, 1, ROWS, 1);
    s->discounts = arena_tensor(&work->arena, FORM_EXACT, 1, ROWS, 1);
    const Tensor inputs = arena_tensor(&work->arena, FORM_OPERAND, 1, VIEWS * ROWS, f->base.inputs.cols);
    const Tensor states = tensor_cols(inputs, 0, observations);
    const Tensor actions = tensor_cols(inputs, observations, f->noise.cols);
    const Sample batch = {.replay = f->base.data.replay,
                          .key = random_root(f->base.config.seed, RANDOM_APPRAISAL),
                          .return_steps = 1,
                          .gamma = (float)f->base.config.gamma,
                          .recency = 1,
                          .observation = tensor_rows(states, 0, ROWS),
                          .action = tensor_rows(actions, 0, ROWS),
                          .reward = s->rewards,
                          .discount = s->discounts,
                          .next_observation = tensor_rows(states, 2 * ROWS, ROWS)};
    RUN(work, sample, &batch);
    RUN(work, copy, tensor_rows(states, ROWS, ROWS), batch.observation);

    ActorPass actor;
    const Tensor raw =
        actor_net_forward(work, &actor, &f->actor, s->actor, tensor_rows(states, ROWS, 2 * ROWS));
    RUN(work, squash, tensor_rows(actions, ROWS, 2 * ROWS), raw, NO_TENSOR, 0);

    const Tensor codes = arena_tensor(&work->arena, FORM_EXACT, f->encoders.members, 1, f->codes.cols);
    RUN(work, copy, codes, NO_TENSOR);
    for (int e = 0; !f->base.config.hide_code && e < codes.members; e++) {
        const size_t mark = work->arena.used;
        EncoderPass pass;
        const Tensor code =
            encoder_net_forward(work, &pass, &f->encoder, tensor_member(f->encoders.value, e), s->actor);
        RUN(work, copy, tensor_member(codes, e), code);
        work_release(work, mark);
    }

    CriticPass critic;
    const Tensor output =
        critic_net_forward(work, &critic, &f->critic, f->critics.value, codes, inputs, false);
    const Tensor chosen = tensor_rows(output, ROWS, ROWS);
    s->features = critic.layers[CRITIC_LAYERS - 1].dense.x;
    s->scores = work_like(work, FORM_EXACT, tensor_cols(chosen, 0, 1));
    RUN(work, score, s->scores, chosen, 0);
}

static void survey_on_lane(void *context, Lane *lane, int index) {
    if (index > 0) return;
    Survey *s = context;
    s->work.lane = lane;
    survey(s);
}

static bool check_shape(const Functional *f, const Policy *policy, Error *error) {
    bool same = policy->layer_count == ACTOR_LAYERS;
    for (int i = 0; same && i < ACTOR_LAYERS; i++) {
        const Layer *own = &f->actor.layers[i];
        const PolicyLayer *given = &policy->layers[i];
        same = given->inputs == own->weight.rows && given->outputs == own->weight.cols &&
               given->norm == own->norm &&
               given->activation == (i == ACTOR_LAYERS - 1 ? ACTIVATION_TANH : own->activation);
    }
    return same || refuse(error, "its layers differ from the run's actors' (see actor_hidden and "
                                 "actor_norm), so the critics cannot read it");
}

// The policy has a normaliser of its own. Its first layer takes on the difference from replay's.
static void write_actor(const Functional *f, const Policy *policy, int member, Tensor actor) {
    const int inputs = policy->layers[0].inputs;
    float *mean = memory_new(2 * (size_t)inputs, sizeof *mean);
    float *scale = mean + inputs;
    f->base.compute->download(f->base.compute, mean, f->base.data.replay.mean, sizeof *mean * (size_t)inputs);
    f->base.compute->download(f->base.compute, scale, f->base.data.replay.scale,
                              sizeof *scale * (size_t)inputs);
    for (int l = 0; l < ACTOR_LAYERS; l++) {
        const PolicyLayer *layer = &policy->layers[l];
        const size_t outputs = (size_t)layer->outputs;
        const size_t size = (size_t)layer->inputs * outputs;
        float *weight = memory_copy(layer->weight + (size_t)member * size, size * sizeof *weight);
        float *bias = memory_copy(layer->bias + (size_t)member * outputs, outputs * sizeof *bias);
        for (size_t i = 0; l == 0 && i < (size_t)inputs; i++)
            for (size_t j = 0; j < outputs; j++) {
                bias[j] += (mean[i] - policy->mean[i]) * policy->scale[i] * weight[i * outputs + j];
                weight[i * outputs + j] *= policy->scale[i] / scale[i];
            }
        compute_write(f->base.compute, span_view(f->actor.layers[l].weight, actor), weight);
        compute_write(f->base.compute, span_view(f->actor.layers[l].bias, actor), bias);
        free(weight);
        free(bias);
    }
    free(mean);
}

static void read_appraisal(const Survey *s, Appraisal *out) {
    const Functional *f = s->f;
    const size_t scores = (size_t)s->scores.members * ROWS;
    out->critics = s->scores.members;
    out->rows = ROWS;
    out->width = s->features.cols;
    if (!out->features) {
        out->features =
            memory_new(scores * VIEWS * (size_t)out->width + scores + 2 * (size_t)ROWS, sizeof(float));
        out->rewards = out->features + scores * VIEWS * (size_t)out->width;
        out->discounts = out->rewards + ROWS;
    }
    compute_read(f->base.compute, s->features, out->features);
    compute_read(f->base.compute, s->rewards, out->rewards);
    compute_read(f->base.compute, s->discounts, out->discounts);

    float *values = out->discounts + ROWS;
    compute_read(f->base.compute, s->scores, values);
    double sum = 0;
    for (size_t i = 0; i < scores; i++) sum += values[i];
    ValueScale scale;
    f->base.compute->download(f->base.compute, &scale, f->base.data.value_scale, sizeof scale);
    out->value = scale.low + scale.width * sum / (double)scores;
}

bool functional_appraise(Agent *agent, const Policy *policy, int member, int64_t batch, Appraisal *out,
                         Error *error) {
    Functional *f = (Functional *)agent;
    Compute *compute = f->base.compute;
    if (!check_shape(f, policy, error)) return false;
    Survey s = {.f = f, .work = work_for(compute)};
    s.work.arena.base = f->appraisal_memory;
    s.work.forward_only = true;
    // With no operations, it measures the arena, and then lays it out.
    if (!f->appraisal_memory) {
        survey(&s);
        s.work.arena.base = f->appraisal_memory =
            compute->allocate(compute, s.work.arena.peak, "scoring a policy", error);
        if (!f->appraisal_memory) return false;
    }
    survey(&s);
    write_actor(f, policy, member, s.actor);
    s.work.ops = compute->ops;
    if (!compute->run(compute, survey_on_lane, &s, batch, error)) return false;
    read_appraisal(&s, out);
    return compute->finish(compute, error);
}

#include "learner/agent/functional.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

static Policy *publish(Agent *agent) {
    const Functional *f = (Functional *)agent;
    Policy *policy = actor_net_publish(&f->actor, f->actors.value, f->base.compute);
    policy->noise = f->base.config.noise;
    policy->noise_correlation = f->base.config.noise_correlation;
    policy->noise_variety = f->base.config.noise_variety;
    return policy;
}

static void report(Agent *agent, AgentReport *out) {
    Ensemble *e = (Ensemble *)agent;
    double actor[STAT_COUNT]; // means, if the stat comes from the actors' step
    double critic[STAT_COUNT];
    ensemble_take_stats(e, actor);
    for (int i = 0; i < STAT_COUNT; i++) critic[i] = actor[i] / (double)e->config.critic_updates;
    *out =
        (AgentReport){.metrics = {{"critic_loss", critic[STAT_CRITIC_LOSS]},
                                  {"actor_loss", actor[STAT_ACTOR_LOSS]},
                                  {"value_predicted", critic[STAT_VALUE]},
                                  {"value_spread", critic[STAT_SPREAD]},
                                  {"clipped_targets", critic[STAT_CLIPPED_LOW] + critic[STAT_CLIPPED_HIGH]},
                                  {"saturation", actor[STAT_SATURATED]},
                                  {"gradient_first_term", sqrt(actor[STAT_FIRST_TERM])},
                                  {"gradient_second_term", sqrt(actor[STAT_SECOND_TERM])},
                                  {"dynamics_loss", critic[STAT_DYNAMICS_LOSS]}},
                      .clipped_low = critic[STAT_CLIPPED_LOW],
                      .clipped_high = critic[STAT_CLIPPED_HIGH]};
    while (out->metrics[out->count].name) out->count++;
    out->count -= e->config.dynamics == 0; // the last one
}

static void destroy(Agent *agent) {
    Functional *f = (Functional *)agent;
    for (int i = 0; i < f->base.compute->lanes; i++) free(f->encodings[i]);
    ensemble_destroy(agent);
}

static void declare(Functional *f, const Description *task) {
    const int members = (int)f->base.config.members;
    const int lanes = f->base.compute->lanes;
    const bool shared = f->base.config.encoder == ENCODER_SHARED;
    f->actors = (Parameters){.name = "actor", .members = members, .gradient_copies = GRADIENT_TERMS};
    f->critics = (Parameters){.name = "critic", .members = members, .gradient_copies = 1, .has_target = true};
    f->encoders = (Parameters){
        .name = "encoder", .members = shared ? 1 : members, .gradient_copies = shared ? lanes : 1};
    f->actor = actor_net_add(&f->actors, &f->base.config, task, false);
    f->critic = critic_net_add(&f->critics, &f->base.config, task);
    f->encoder = encoder_net_add(&f->encoders, &f->base.config, &f->actor);
    f->base.sets[0] = &f->actors;
    f->base.sets[1] = &f->critics;
    f->base.sets[2] = &f->encoders;
    for (int i = 0; i < lanes; i++)
        f->encodings[i] = memory_new(shared ? 1 : (size_t)f->base.teams[i].count, sizeof(EncoderPass));
}

static void place(Ensemble *e, Arena *arena) {
    Functional *f = (Functional *)e;
    const int n = f->actors.members;
    const int met = (int)(e->config.pairing == PAIRING_CROSS ? e->config.batch : e->config.batch / n);
    const int observations = e->data.replay.observations;
    const int actions = e->data.replay.actions;
    const int code = (int)e->config.actor_code;
    f->encoder.position =
        arena_tensor(arena, FORM_EXACT, 1, f->encoder.position.rows, f->encoder.position.cols);
    f->noise = arena_tensor(arena, FORM_EXACT, n, met, actions);
    f->next_inputs = arena_tensor(arena, FORM_OPERAND, n, met, observations + actions);
    f->next_scores = arena_tensor(arena, FORM_EXACT, n, n * met, 1);
    if (e->config.dynamics > 0) e->changes = arena_tensor(arena, FORM_EXACT, 1, e->inputs.rows, observations);
    f->codes = arena_tensor(arena, FORM_EXACT, f->encoders.members, n, code);
    f->dcodes = arena_tensor(arena, FORM_EXACT, n, n, code);
}

Agent *functional_new(const Config *config, const Description *task, Compute *compute, const AgentData *data,
                      Error *error) {
    Functional *f = ensemble_new(sizeof *f, config, compute, data);
    Agent *agent = &f->base.agent;
    agent->publish = publish;
    agent->report = report;
    agent->appraise = functional_appraise;
    agent->destroy = destroy;
    f->base.place = place;
    f->base.iterate = functional_iterate;
    declare(f, task);
    if (!ensemble_start(&f->base, error)) return nullptr;
    encoder_net_initialise(&f->encoder, compute);
    agent_name_tensor(agent, f->noise, false, "batch.noise");
    agent_name_tensor(agent, f->next_scores, false, "batch.next_scores");
    if (tensor_present(f->base.changes)) agent_name_tensor(agent, f->base.changes, false, "batch.changes");
    return agent;
}

#include "learner/agent/soft.h"

#include "common/numbers.h"

static Policy *publish(Agent *agent) {
    const Soft *s = (Soft *)agent;
    Policy *policy = actor_net_publish(&s->actor, s->actors.value, s->base.compute);
    policy->noise_correlation = s->base.config.noise_correlation;
    return policy;
}

static void report(Agent *agent, AgentReport *out) {
    Ensemble *e = (Ensemble *)agent;
    double means[STAT_COUNT];
    ensemble_take_stats(e, means);
    const double updates = (double)e->config.critic_updates;
    const double members = (double)e->config.members; // what lanes add by rows is a sum over the members
    *out = (AgentReport){.metrics = {{"critic_loss", means[STAT_CRITIC_LOSS] / updates},
                                     {"actor_loss", means[STAT_ACTOR_LOSS] * members},
                                     {"value_predicted", means[STAT_VALUE] / updates},
                                     {"value_spread", means[STAT_SPREAD] * members},
                                     {"saturation", means[STAT_SATURATED] * members},
                                     {"entropy", means[STAT_ENTROPY] * members},
                                     {"temperature", means[STAT_TEMPERATURE] * members}}};
    while (out->metrics[out->count].name) out->count++;
}

static bool appraise(Agent *agent, const Policy *policy, int member, int64_t batch, Appraisal *out,
                     Error *error) {
    (void)agent, (void)policy, (void)member, (void)batch, (void)out;
    return refuse(error,
                  "the run has algorithm=soft, whose critics take no policy as an input and value only "
                  "their own actor; score it with a run of algorithm=functional");
}

static void declare_critic(Soft *s, const Config *config, const Description *task) {
    const int width = (int)config->critic_hidden;
    const int hidden[MAX_SOFT_CRITIC_LAYERS - 1] = {width, width, (int)config->sa_code, width, width};
    const int count = config->deep_critic ? COUNT(hidden) : 2;
    LayerSpec spec = {.inputs = task->observation_size + task->action_count,
                      .norm = config->critic_norm ? NORM_LAYER : NORM_NONE,
                      .activation = ACTIVATION_RELU};
    for (int i = 0; i < count; i++) {
        char name[24];
        snprintf(name, sizeof name, "hidden%d", i);
        spec.outputs = hidden[i];
        s->critic[i] = layer_add(&s->critics, name, spec);
        spec.inputs = spec.outputs;
    }
    s->critic[count] =
        layer_add(&s->critics, "last", (LayerSpec){.inputs = width, .outputs = 1, .bound = OUTPUT_BOUND});
    s->critic_layers = count + 1;
}

static void declare(Soft *s, const Config *config, const Description *task) {
    const int lanes = s->base.compute->lanes;
    s->actors = (Parameters){.name = "actor", .members = 1, .gradient_copies = lanes};
    s->critics = (Parameters){
        .name = "critic", .members = (int)config->members, .gradient_copies = 1, .has_target = true};
    s->temperature = (Parameters){.name = "temperature", .members = 1, .gradient_copies = lanes};
    s->actor = actor_net_add(&s->actors, config, task, true);
    declare_critic(s, config, task);
    s->log_temperature = parameters_add(&s->temperature, "log", "value", 1, 1,
                                        (Init){INIT_CONSTANT, (float)log(config->temperature)});
    s->base.sets[0] = &s->actors;
    s->base.sets[1] = &s->critics;
    s->base.sets[2] = &s->temperature;
}

static void place(Ensemble *e, Arena *arena) {
    Soft *s = (Soft *)e;
    s->next_noise = arena_tensor(arena, FORM_EXACT, 1, e->inputs.rows, s->actor.actions);
    s->noise = arena_tensor(arena, FORM_EXACT, 1, e->inputs.rows, s->actor.actions);
    s->next_values = arena_tensor(arena, FORM_EXACT, 1, e->inputs.rows, 1);
}

Agent *soft_new(const Config *config, const Description *task, Compute *compute, const AgentData *data,
                Error *error) {
    Soft *s = ensemble_new(sizeof *s, config, compute, data);
    Agent *agent = &s->base.agent;
    agent->publish = publish;
    agent->report = report;
    agent->appraise = appraise;
    s->base.place = place;
    s->base.iterate = soft_iterate;
    declare(s, config, task);
    if (!ensemble_start(&s->base, error)) return nullptr;
    agent_name_tensor(agent, s->next_noise, false, "batch.next_noise");
    agent_name_tensor(agent, s->noise, false, "batch.noise");
    agent_name_tensor(agent, s->next_values, false, "batch.next_values");
    return agent;
}

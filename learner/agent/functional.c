#include "learner/agent/functional.h"

#include "common/memory.h"
#include "common/numbers.h"
#include "common/random.h"

#include <stdlib.h>

static void iterate_lane(void *context, Lane *lane, int index) {
    Functional *f = context;
    Team team = f->teams[index]; // a copy, so that lanes write to no common cache line
    team.work.lane = lane;
    functional_iterate(f, &team);
}

static bool update(Agent *agent, int64_t iteration, Error *error) {
    Functional *f = (Functional *)agent;
    f->unreported++;
    return f->compute->run(f->compute, iterate_lane, f, iteration, error);
}

static Policy *publish(Agent *agent) {
    const Functional *f = (Functional *)agent;
    Policy *policy = actor_net_publish(&f->actor, f->actors.value, f->compute);
    policy->noise = f->config.noise;
    policy->noise_correlation = f->config.noise_correlation;
    return policy;
}

static void report(Agent *agent, AgentReport *out) {
    Functional *f = (Functional *)agent;
    float stats[MAX_MEMBERS][STAT_COUNT];
    compute_read(f->compute, f->stats, &stats[0][0]);
    compute_write(f->compute, f->stats, (float[MAX_MEMBERS * STAT_COUNT]){0});

    double actor[STAT_COUNT] = {0}; // means, if the stat comes from the actors' step
    double critic[STAT_COUNT] = {0};
    for (int i = 0; i < STAT_COUNT; i++) {
        for (int m = 0; m < f->actors.members; m++) actor[i] += stats[m][i];
        actor[i] /= (double)(max_of(f->unreported, 1) * f->actors.members);
        critic[i] = actor[i] / (double)f->config.critic_updates;
    }
    f->unreported = 0;
    *out =
        (AgentReport){.metrics = {{"critic_loss", critic[STAT_CRITIC_LOSS]},
                                  {"actor_loss", actor[STAT_ACTOR_LOSS]},
                                  {"value_predicted", critic[STAT_VALUE]},
                                  {"value_spread", critic[STAT_SPREAD]},
                                  {"clipped_targets", critic[STAT_CLIPPED_LOW] + critic[STAT_CLIPPED_HIGH]},
                                  {"saturation", actor[STAT_SATURATED]},
                                  {"gradient_first_term", sqrt(actor[STAT_FIRST_TERM])},
                                  {"gradient_second_term", sqrt(actor[STAT_SECOND_TERM])}},
                      .clipped_low = critic[STAT_CLIPPED_LOW],
                      .clipped_high = critic[STAT_CLIPPED_HIGH]};
    while (out->metrics[out->count].name) out->count++;
}

static void destroy(Agent *agent) {
    Functional *f = (Functional *)agent;
    for (int i = 0; i < f->compute->lanes; i++) free(f->teams[i].encodings);
    parameters_clear(&f->actors);
    parameters_clear(&f->critics);
    parameters_clear(&f->encoders);
    free(f);
}

static void declare(Functional *f, const Description *task) {
    const int members = (int)f->config.members;
    const int lanes = f->compute->lanes;
    const bool shared = f->config.encoder == ENCODER_SHARED;
    f->actors = (Parameters){.name = "actor", .members = members, .gradient_copies = GRADIENT_TERMS};
    f->critics = (Parameters){.name = "critic", .members = members, .gradient_copies = 1, .has_target = true};
    f->encoders = (Parameters){
        .name = "encoder", .members = shared ? 1 : members, .gradient_copies = shared ? lanes : 1};
    f->actor = actor_net_add(&f->actors, &f->config, task);
    f->critic = critic_net_add(&f->critics, &f->config, task);
    f->encoder = encoder_net_add(&f->encoders, &f->config, &f->actor);

    for (int i = 0; i < lanes; i++) {
        Team *team = &f->teams[i];
        *team = (Team){.work.arena.bf16 = f->compute->bf16, .index = i, .first = members * i / lanes};
        team->count = members * (i + 1) / lanes - team->first;
        team->encodings = memory_new(shared ? 1 : (size_t)team->count, sizeof(EncoderPass));
    }
}

// Lays out everything that outlasts an operation's own lane or iteration.
static void place(Functional *f, Arena *arena) {
    enum { CACHE_LINE_FLOATS = 16 };
    const int n = f->actors.members;
    const int batch = (int)f->config.batch;
    const int met = f->config.pairing == PAIRING_CROSS ? batch : batch / n;
    const int observations = f->data.replay.observations;
    const int actions = f->data.replay.actions;
    const int code = (int)f->config.actor_code;
    parameters_place(&f->actors, arena);
    parameters_place(&f->critics, arena);
    parameters_place(&f->encoders, arena);
    f->encoder.position =
        arena_tensor(arena, FORM_EXACT, 1, f->encoder.position.rows, f->encoder.position.cols);
    f->inputs = arena_tensor(arena, FORM_OPERAND, 1, batch, observations + actions);
    f->rewards = arena_tensor(arena, FORM_EXACT, 1, batch, 1);
    f->discounts = arena_tensor(arena, FORM_EXACT, 1, batch, 1);
    f->next_observations = arena_tensor(arena, FORM_OPERAND, 1, batch, observations);
    f->noise = arena_tensor(arena, FORM_EXACT, n, met, actions);
    f->next_inputs = arena_tensor(arena, FORM_OPERAND, n, met, observations + actions);
    f->next_scores = arena_tensor(arena, FORM_EXACT, n, n * met, 1);
    f->codes = arena_tensor(arena, FORM_EXACT, f->encoders.members, n, code);
    f->dcodes = arena_tensor(arena, FORM_EXACT, n, n, code);
    f->observations = arena_tensor(arena, FORM_OPERAND, 1, batch, observations);
    f->stats = tensor_cols(arena_tensor(arena, FORM_EXACT, n, 1, CACHE_LINE_FLOATS), 0, STAT_COUNT);
}

static bool allocate(Functional *f, Error *error) {
    Compute *compute = f->compute;
    Arena arena = {.bf16 = compute->bf16};
    place(f, &arena);
    for (int i = 0; i < compute->lanes; i++) {
        functional_iterate(f, &f->teams[i]);
        arena_part(&arena, f->teams[i].work.arena.peak);
    }
    arena.base = compute->allocate(compute, arena.peak,
                                   "the networks (see members, batch, probes and the widths)", error);
    if (!arena.base) return false;

    arena.used = 0;
    place(f, &arena);
    for (int i = 0; i < compute->lanes; i++) {
        Work *work = &f->teams[i].work;
        *work = (Work){.ops = compute->ops, .arena = arena_part(&arena, work->arena.peak)};
    }
    return true;
}

static void initialise(Functional *f) {
    const uint64_t key = random_root(f->config.seed, RANDOM_WEIGHTS);
    parameters_initialise(&f->actors, random_key(key, 0), f->compute, &f->agent);
    parameters_initialise(&f->critics, random_key(key, 1), f->compute, &f->agent);
    parameters_initialise(&f->encoders, random_key(key, 2), f->compute, &f->agent);
    encoder_net_initialise(&f->encoder, f->compute);

    const struct {
        const char *name;
        Tensor tensor;
    } batch[] = {{"inputs", f->inputs},
                 {"rewards", f->rewards},
                 {"discounts", f->discounts},
                 {"next_observations", f->next_observations},
                 {"noise", f->noise},
                 {"next_scores", f->next_scores},
                 {"observations", f->observations}};
    for (int i = 0; i < COUNT(batch); i++)
        agent_name_tensor(&f->agent, batch[i].tensor, false, "batch.%s", batch[i].name);
}

Agent *functional_new(const Config *config, const Description *task, Compute *compute, const AgentData *data,
                      Error *error) {
    Functional *f = memory_new(1, sizeof *f);
    f->agent = (Agent){.update = update,
                       .publish = publish,
                       .report = report,
                       .appraise = functional_appraise,
                       .destroy = destroy};
    f->config = *config;
    f->compute = compute;
    f->data = *data;
    declare(f, task);
    if (!allocate(f, error)) {
        destroy(&f->agent);
        return NULL;
    }
    initialise(f);
    return &f->agent;
}

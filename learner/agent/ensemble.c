// An ensemble's life: its memory, its lanes and its sums.
#include "learner/agent/ensemble.h"

#include "common/memory.h"
#include "common/numbers.h"
#include "common/random.h"

#include <stdlib.h>

static void iterate_lane(void *context, Lane *lane, int index) {
    Ensemble *e = context;
    Team team = e->teams[index]; // a copy, so that lanes write to no common cache line
    team.work.lane = lane;
    e->iterate(e, &team);
}

static bool update(Agent *agent, int64_t iteration, Error *error) {
    Ensemble *e = (Ensemble *)agent;
    e->unreported++;
    return e->compute->run(e->compute, iterate_lane, e, iteration, error);
}

void *ensemble_new(size_t size, const Config *config, Compute *compute, const AgentData *data) {
    Ensemble *e = memory_new(1, size);
    e->agent = (Agent){.update = update, .destroy = ensemble_destroy};
    e->config = *config;
    e->compute = compute;
    e->data = *data;
    const int members = (int)config->members;
    for (int i = 0; i < compute->lanes; i++) {
        Team *team = &e->teams[i];
        *team = (Team){.work = work_for(compute), .index = i, .first = members * i / compute->lanes};
        team->count = members * (i + 1) / compute->lanes - team->first;
    }
    return e;
}

void ensemble_destroy(Agent *agent) {
    Ensemble *e = (Ensemble *)agent;
    for (Parameters **set = e->sets; *set; set++) parameters_clear(*set);
    free(e);
}

// Lays out everything that outlasts an operation's own lane or iteration.
static void place(Ensemble *e, Arena *arena) {
    enum { CACHE_LINE_FLOATS = 16 };
    const int batch = (int)e->config.batch;
    const int observations = e->data.replay.observations;
    for (Parameters **set = e->sets; *set; set++) parameters_place(*set, arena);
    e->inputs = arena_tensor(arena, FORM_OPERAND, 1, batch, observations + e->data.replay.actions);
    e->rewards = arena_tensor(arena, FORM_EXACT, 1, batch, 1);
    e->discounts = arena_tensor(arena, FORM_EXACT, 1, batch, 1);
    e->next_observations = arena_tensor(arena, FORM_OPERAND, 1, batch, observations);
    e->observations = arena_tensor(arena, FORM_OPERAND, 1, batch, observations);
    e->stats = arena_tensor(arena, FORM_EXACT, (int)e->config.members, 1,
                            (int)round_up(STAT_COUNT, CACHE_LINE_FLOATS));
    e->stats.cols = STAT_COUNT;
    e->place(e, arena);
}

static bool allocate(Ensemble *e, Error *error) {
    Compute *compute = e->compute;
    Arena arena = {.bf16 = compute->bf16};
    place(e, &arena);
    for (int i = 0; i < compute->lanes; i++) {
        e->iterate(e, &e->teams[i]);
        arena_part(&arena, e->teams[i].work.arena.peak);
    }
    arena.base = compute->allocate(compute, arena.peak,
                                   "the networks (see members, batch, probes and the widths)", error);
    if (!arena.base) return false;

    arena.used = 0;
    place(e, &arena);
    for (int i = 0; i < compute->lanes; i++) {
        Work *work = &e->teams[i].work;
        work->ops = compute->ops;
        work->arena = arena_part(&arena, work->arena.peak);
    }
    return true;
}

bool ensemble_start(Ensemble *e, Error *error) {
    Agent *agent = &e->agent;
    if (!allocate(e, error)) {
        agent_destroy(&agent);
        return false;
    }
    const uint64_t key = random_root(e->config.seed, RANDOM_WEIGHTS);
    for (uint64_t i = 0; e->sets[i]; i++)
        parameters_initialise(e->sets[i], random_key(key, i), e->compute, agent);
    agent_name_tensor(agent, e->inputs, false, "batch.inputs");
    agent_name_tensor(agent, e->rewards, false, "batch.rewards");
    agent_name_tensor(agent, e->discounts, false, "batch.discounts");
    agent_name_tensor(agent, e->next_observations, false, "batch.next_observations");
    agent_name_tensor(agent, e->observations, false, "batch.observations");
    return true;
}

void ensemble_take_stats(Ensemble *e, double means[STAT_COUNT]) {
    float stats[MAX_MEMBERS][STAT_COUNT];
    compute_read(e->compute, e->stats, &stats[0][0]);
    compute_write(e->compute, e->stats, (float[MAX_MEMBERS * STAT_COUNT]){0});
    for (int i = 0; i < STAT_COUNT; i++) {
        means[i] = 0;
        for (int m = 0; m < e->stats.members; m++) means[i] += stats[m][i];
        means[i] /= (double)(max_of(e->unreported, 1) * e->stats.members);
    }
    e->unreported = 0;
}

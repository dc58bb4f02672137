#include "learner/benchmark.h"

#include "common/numbers.h"
#include "common/random.h"
#include "common/system.h"
#include "learner/experience.h"

#include <stdlib.h>

enum { STEPS = 100000, EPISODE_STEPS = 500, MAX_BLOCKS = 1000 };
#define BLOCK_SECONDS 0.05

static void fill(Experience *experience, const Description *task, int streams) {
    const int steps = (int)min_of(EPISODE_STEPS, divide_up(STEPS, streams));
    Fac__Piece piece = FAC__PIECE__INIT;
    piece.n_rewards = (size_t)steps;
    piece.end = FAC__PIECE__END__TRUNCATED;
    const int count = (steps + 1) * (task->observation_size + task->action_count + 1);
    float *values = memory_new((size_t)count, sizeof *values);
    piece.observations = values;
    piece.actions = piece.observations + (ptrdiff_t)(steps + 1) * task->observation_size;
    piece.rewards = piece.actions + (ptrdiff_t)steps * task->action_count;

    Fac__Segment segment = FAC__SEGMENT__INIT;
    segment.pieces = (Fac__Piece *[]){&piece};
    segment.n_pieces = 1;
    Round *round = round_new(streams);
    for (int s = 0; s < streams; s++) round->segments[s] = &segment;
    for (int filled = 0; filled < STEPS; filled += steps * streams) {
        random_normals((uint64_t)filled, values, count);
        for (float *action = piece.actions; action < piece.rewards; action++) *action = tanhf(*action);
        experience_add(experience, round);
    }
    round_destroy(&round);
    free(values);
}

static bool measure(Agent *agent, Compute *compute, double seconds, BenchmarkResult *result, Error *error) {
    // The first iteration generates the kernels.
    if (!agent->update(agent, result->iterations++, error) || !compute->finish(compute, error)) return false;
    double times[MAX_BLOCKS];
    size_t blocks = 0;
    for (const double end = system_seconds() + seconds;
         blocks < 3 || (blocks < MAX_BLOCKS && system_seconds() < end);) {
        // By the last block's speed and not by the clock, since a GPU only queues them.
        const int64_t count = blocks == 0 ? 1 : (int64_t)ceil(BLOCK_SECONDS / times[blocks - 1]);
        const double began = system_seconds();
        for (int64_t i = 0; i < count; i++)
            if (!agent->update(agent, result->iterations++, error)) return false;
        if (!compute->finish(compute, error)) return false;
        times[blocks++] = (system_seconds() - began) / (double)count;
    }
    qsort(times, blocks, sizeof *times, doubles_ascending);
    result->ms_per_iteration = 1e3 * times[blocks / 2];
    return true;
}

bool benchmark_update(const Config *config, BenchmarkOptions options, BenchmarkResult *result, Error *error) {
    Config chosen = *config;
    Description task = {0};
    description_add_field(&task, "state", (int)options.observations, false);
    for (int i = 0; i < options.actions; i++) description_add_action(&task, "motor", 0, 1);

    Compute *compute = compute_new(&chosen, error);
    Experience *experience = compute ? experience_new(&chosen, &task, compute, error) : nullptr;
    Agent *agent = experience ? agent_new(&chosen, &task, compute, &experience->data, error) : nullptr;
    *result = (BenchmarkResult){0};
    if (agent) {
        snprintf(result->device, sizeof result->device, "%s", compute->summary);
        fill(experience, &task, (int)chosen.envs);
    }
    const bool ok = agent && measure(agent, compute, options.seconds, result, error);
    agent_destroy(&agent);
    experience_destroy(&experience);
    compute_destroy(&compute);
    description_clear(&task);
    return ok;
}

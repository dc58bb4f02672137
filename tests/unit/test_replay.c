// Replay, and the batches that are drawn from it.
#include "common/numbers.h"
#include "learner/experience.h"
#include "tests/support/unit.h"

#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 4000, MAX_STEPS = 600 };

// Observations of one column and actions of two, drawn with no normalising.
typedef struct {
    Rig *rig;
    Compute *compute;
    Experience *experience;
    float observation[BATCH], action[BATCH][2], reward[BATCH], discount[BATCH], next[BATCH], change[BATCH];
} Store;

static Store *store_new(const char *assignments) {
    Store *store = memory_new(1, sizeof *store);
    Error error;
    store->rig = rig_new(assignments);
    store->compute = compute_new(&store->rig->config, &error);
    store->experience = experience_new(&store->rig->config, store->rig->task, store->compute, &error);
    assert_non_null(store->experience);
    return store;
}

static void store_destroy(Store *store) {
    experience_destroy(&store->experience);
    compute_destroy(&store->compute);
    rig_destroy(&store->rig);
    free(store);
}

static Tensor batch_of(float *values, int cols) {
    return (Tensor){.data = values, .members = 1, .rows = BATCH, .cols = cols, .row_stride = cols};
}

static void draw_lane(void *context, Lane *lane, int index) {
    Store *store = context;
    const Config *config = &store->rig->config;
    Sample sample = {.replay = store->experience->data.replay,
                     .return_steps = (int)config->return_steps,
                     .gamma = (float)config->gamma,
                     .recency = (float)config->recency,
                     .observation = batch_of(store->observation, 1),
                     .action = batch_of(store->action[0], 2),
                     .reward = batch_of(store->reward, 1),
                     .discount = batch_of(store->discount, 1),
                     .next_observation = batch_of(store->next, 1),
                     .change = batch_of(store->change, 1)};
    sample.replay.mean = &(float){0};
    sample.replay.scale = &(float){1};
    if (index == 0) store->compute->ops->sample(lane, &sample);
}

static void draw(Store *store, int64_t iteration) {
    Error error;
    assert_true(store->compute->run(store->compute, draw_lane, store, iteration, &error));
}

// Every step played, in a plain list. A warm-up action names its step.
typedef struct {
    float action[2], observation, next;
    Fac__Piece__End end;
} Step;

typedef struct {
    Step steps[MAX_STEPS];
    int count;
} History;

static void remember(History *history, const Fac__Segment *segment) {
    for (size_t p = 0; p < segment->n_pieces; p++) {
        const Fac__Piece *piece = segment->pieces[p];
        for (size_t t = 0; t < piece->n_rewards; t++)
            history->steps[history->count++] = (Step){{piece->actions[2 * t], piece->actions[2 * t + 1]},
                                                      piece->observations[t],
                                                      piece->observations[t + 1],
                                                      FAC__PIECE__END__OPEN};
        if (history->count > 0 && history->steps[history->count - 1].end == FAC__PIECE__END__OPEN)
            history->steps[history->count - 1].end = piece->end;
    }
}

static void check_row(const Store *store, int row, const History *histories) {
    const Config *config = &store->rig->config;
    for (const History *history = histories; history < histories + config->envs; history++)
        for (int t = 0; t < history->count; t++) {
            const Step *step = &history->steps[t];
            if (step->action[0] != store->action[row][0] || step->action[1] != store->action[row][1])
                continue;
            assert_true(history->count - t <= divide_up(config->replay_size, config->envs));
            assert_near(store->observation[row], step->observation, 0);
            assert_near(store->change[row], step->next - step->observation, 0);
            int steps = 1;
            for (; steps < config->return_steps && t + steps < history->count &&
                   step->end == FAC__PIECE__END__OPEN;
                 steps++)
                step++;
            const double kept = pow(config->gamma, steps);
            assert_near(store->next[row], step->next, 0);
            assert_near(store->reward[row], (1 - kept) / (1 - config->gamma), 1e-5);
            assert_near(store->discount[row], step->end == FAC__PIECE__END__TERMINATED ? 0 : kept, 1e-6);
            return;
        }
    assert_string_equal("a row that was never played", "");
}

TEST(returns_cross_segments_and_stop_at_an_episodes_real_last_observation) {
    uint64_t seed = 2;
    for (int trial = 0; trial < 24; trial++) {
        char assignments[256];
        const int numbers[] = {pick(&seed, 1, 3), pick(&seed, 1, 12), pick(&seed, 1, 6), pick(&seed, 1, 9),
                               pick(&seed, 16, 200)};
        snprintf(assignments, sizeof assignments,
                 "task=toy-clock action_repeat=1 steps_per_iteration=0 threads=1 gamma=0.9 task.faults=0.03 "
                 "task.terminal=%d "
                 "envs=%d task.length=%d return_steps=%d round_iterations=%d replay_size=%d",
                 trial % 2, numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]);
        Store *store = store_new(assignments);
        History histories[3] = {0};
        for (int r = 0; r < 20; r++) {
            const Round *round = rig_round(store->rig, nullptr);
            experience_add(store->experience, round);
            for (int s = 0; s < round->streams; s++) remember(&histories[s], round->segments[s]);
            draw(store, r);
            for (int row = 0; row < 100; row++) check_row(store, row, histories);
        }
        store_destroy(store);
    }
}

TEST(each_observation_is_stored_once) {
    Store *store = store_new("task=toy-clock action_repeat=1 envs=1 round_iterations=1 task.length=20");
    for (int round = 0; round < 11; round++)
        experience_add(store->experience, rig_round(store->rig, nullptr));
    assert_int_equal(store->experience->data.replay.written[0], 88 + 5); // steps, and episodes begun
    store_destroy(store);
}

// In one long episode the observation is the step's number.
TEST(recency_weighs_the_newest_steps) {
    const char *assignments[] = {
        "task=toy-clock action_repeat=1 task.length=1e6 short_episodes=0 replay_size=2000 recency=1",
        "task=toy-clock action_repeat=1 task.length=1e6 short_episodes=0 replay_size=2000 recency=3"};
    for (int i = 0; i < COUNT(assignments); i++) {
        Store *store = store_new(assignments[i]);
        for (int round = 0; round < 5; round++)
            experience_add(store->experience, rig_round(store->rig, nullptr));
        draw(store, 0);
        double older_half = 0;
        for (int row = 0; row < BATCH; row++) {
            assert_near(store->observation[row], 750, 249);
            older_half += store->observation[row] <= 750;
        }
        assert_near(older_half / BATCH, pow(0.5, store->rig->config.recency), 0.025);
        store_destroy(store);
    }
}

TEST(the_normaliser_is_exact_for_constant_and_huge_columns) {
    Normaliser normaliser = normaliser_new(2);
    for (int i = 0; i < 100000; i++) normaliser_add(&normaliser, (float[]){7, i % 2 ? 1e6F + 3 : 1e6F - 3});
    float mean[2];
    float scale[2];
    normaliser_read(&normaliser, 2, mean, scale);
    assert_near(mean[0], 7, 0);
    assert_near(scale[0], 100, 1e-4);
    assert_near(mean[1], 1e6, 0);
    assert_near(scale[1], 1 / sqrt(9.0001), 1e-7);
    normaliser_clear(&normaliser);
}

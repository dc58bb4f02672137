// The value range, and what a critic learns within it.
#include "learner/experience.h"
#include "tests/support/unit.h"

#include <stdlib.h>

// The target critics' mean value over the last batch's next states that have this frame count.
static double value_at(const Agent *agent, const Experience *experience, int frames) {
    enum { BATCH = 64 };
    float observations[BATCH];
    float scores[2][BATCH];
    compute_read(experience->compute, agent_tensor(agent, "batch.next_observations"), observations);
    compute_read(experience->compute, agent_tensor(agent, "batch.next_scores"), scores[0]);
    const ValueScale scale = experience->bins > 1 ? *experience->device_scale : (ValueScale){0, 1};
    for (int row = 0; row < BATCH; row++)
        if (lroundf(observations[row] / experience->moments[1] + experience->moments[0]) == frames)
            return scale.low + scale.width * (scores[0][row] + scores[1][row]) / 2;
    return NAN;
}

// From the start: the first three rewards, and the value after them.
static double learnt_value(const char *assignments) {
    Rig *rig = rig_new(assignments);
    Error error;
    Compute *compute = compute_new(&rig->config, &error);
    Experience *experience = experience_new(&rig->config, rig->task, compute, &error);
    Agent *agent = agent_new(&rig->config, rig->task, compute, &experience->data, &error);
    experience_add(experience, rig_round(rig, nullptr));
    double total = 0;
    int count = 0;
    for (int iteration = 0; iteration < 3000; iteration++) {
        assert_true(agent->update(agent, iteration, &error));
        const double value = iteration < 2800 ? NAN : value_at(agent, experience, 3);
        if (!isnan(value)) total += value;
        count += !isnan(value);
    }
    agent_destroy(&agent);
    experience_destroy(&experience);
    compute_destroy(&compute);
    rig_destroy(&rig);
    return 1 + 0.99 * (1 + 0.99 * (1 + 0.99 * total / count));
}

#define CLOCK                                                                                                \
    "task=toy-clock action_repeat=1 batch=64 actor_hidden=16 critic_hidden=32 sa_code=16 "                   \
    "probes=8 "
#define SCALAR "bins=1 learning_rate=0.01 rate_decay=0 tau=0.3"

TEST(a_time_limit_is_not_a_terminal_state) {
    assert_near(learnt_value(CLOCK), 100, 1);
    assert_near(learnt_value(CLOCK SCALAR), 100, 5);
}

TEST(a_terminal_state_ends_the_value) {
    assert_near(learnt_value(CLOCK "task.terminal=1"), 18.2, 0.5);
    assert_near(learnt_value(CLOCK "task.terminal=1 " SCALAR), 18.2, 0.5);
}

// One stream's rewards, as one round.
static ValueRange range_of(float *rewards, int count, Fac__Piece__End end) {
    Fac__Piece piece = {.rewards = rewards, .n_rewards = (size_t)count, .end = end};
    const Fac__Segment segment = {.pieces = (Fac__Piece *[]){&piece}, .n_pieces = 1};
    ValueRange range = value_range_new(1, 0.99);
    value_range_add(&range, &(Round){.streams = 1, .segments = (const Fac__Segment *[]){&segment}});
    value_range_clear(&range);
    return range;
}

TEST(the_range_moves_with_any_scale_and_shift_of_the_rewards) {
    enum { STEPS = 500 };
    const float changes[][2] = {{1, 0}, {1000, 0}, {0.001F, 0}, {1, -1}, {1e-9F, 1e-8F}};
    Interval plain = {0};
    for (int i = 0; i < COUNT(changes); i++) {
        uint64_t seed = 3;
        float rewards[STEPS];
        for (int t = 0; t < STEPS; t++)
            rewards[t] = changes[i][0] * fabsf(pick_real(&seed)) * (float)t / STEPS + changes[i][1];
        const ValueRange range = range_of(rewards, STEPS, FAC__PIECE__END__TRUNCATED);
        const Interval got = value_range_get(&range);
        if (i == 0) plain = got;
        assert_true(got.low < got.high);
        assert_near((got.low - 100 * changes[i][1]) / changes[i][0], plain.low, 1e-3);
        assert_near((got.high - 100 * changes[i][1]) / changes[i][0], plain.high, 1e-3);
    }
}

TEST(the_range_holds_zero_after_a_terminal_state_and_is_never_empty) {
    ValueRange range = range_of((float[]){-1, -1, -100}, 3, FAC__PIECE__END__TERMINATED);
    assert_near(value_range_get(&range).low, -101.97, 0.01);
    assert_near(value_range_get(&range).high, 0.2 * 101.97, 0.01);
    range = range_of((float[]){0, 0, 0}, 3, FAC__PIECE__END__OPEN);
    assert_true(value_range_get(&range).high > value_range_get(&range).low);
}

TEST(clipped_targets_widen_the_range_as_far_as_the_rewards_allow) {
    ValueRange range = range_of((float[]){-1, 2, 0}, 3, FAC__PIECE__END__OPEN);
    const Interval before = value_range_get(&range);
    value_range_widen(&range, 0.001, 0.5);
    assert_near(value_range_get(&range).low, before.low, 0);
    assert_near(value_range_get(&range).high, before.high + 0.1 * (before.high - before.low), 1e-9);
    for (int i = 0; i < 200; i++) value_range_widen(&range, 0.5, 0.5);
    assert_near(value_range_get(&range).low, -100, 1e-9);
    assert_near(value_range_get(&range).high, 200, 1e-9);
}

// What actors play, and what the learner accepts of it.
#include "actor/exploration.h"
#include "tests/support/toy_tasks.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

#define MATCH "task=toy-match action_repeat=1 round_iterations=4 "

// One layer, whose member m gives `first + m * spacing` before tanh for every action.
static Policy *constant_policy(int members, int actions, float first, float spacing, double noise) {
    Policy *policy =
        policy_new(&(Policy){.members = members,
                             .layer_count = 1,
                             .layers = {{.inputs = 2, .outputs = actions, .activation = ACTIVATION_TANH}},
                             .noise = noise,
                             .noise_correlation = 0.5});
    for (int m = 0; m < members; m++)
        for (int i = 0; i < actions; i++)
            policy->layers[0].bias[m * actions + i] = first + spacing * (float)m;
    return policy;
}

static void assert_same_segment(const Fac__Segment *a, const Fac__Segment *b) {
    const size_t size = protobuf_c_message_get_packed_size(&a->base);
    assert_int_equal(size, protobuf_c_message_get_packed_size(&b->base));
    uint8_t *bytes = memory_new(2, size);
    protobuf_c_message_pack(&a->base, bytes);
    protobuf_c_message_pack(&b->base, bytes + size);
    assert_memory_equal(bytes, bytes + size, size);
    free(bytes);
}

TEST(a_stream_that_moves_plays_the_same) {
    Policy *policy = constant_policy(3, 2, -0.5F, 0.5F, 0.3);
    Rig *staying = rig_new(MATCH "task.length=37 task.faults=0.01 short_episodes=21");
    Rig *moving = rig_new(MATCH "task.length=37 task.faults=0.01 short_episodes=21");
    uint64_t seed = 1;
    for (int round = 0; round < 100; round++) {
        rig_move(moving, pick(&seed, 0, 3));
        const Round *expected = rig_round(staying, round < 7 ? nullptr : policy);
        const Round *got = rig_round(moving, round < 7 ? nullptr : policy);
        for (int s = 0; s < 4; s++) assert_same_segment(expected->segments[s], got->segments[s]);
    }
    rig_destroy(&staying);
    rig_destroy(&moving);
    policy_destroy(&policy);
}

TEST(an_episode_that_cannot_be_replayed_is_cut) {
    for (int repeatable = 0; repeatable < 2; repeatable++) {
        Rig *rig = rig_new(repeatable ? MATCH "task.repeatable=1" : MATCH "task.repeatable=0");
        rig_round(rig, nullptr);
        rig->config.seed += repeatable; // the new actor's episode comes out differently
        rig_move(rig, 0);
        const Fac__Segment *segment = rig_round(rig, nullptr)->segments[0];
        assert_int_equal(segment->n_pieces, 2);
        assert_int_equal(segment->pieces[0]->end, FAC__PIECE__END__LOST);
        assert_int_equal(segment->pieces[1]->episode, 1);
        assert_int_equal(segment->pieces[1]->n_rewards, 8);
        rig_destroy(&rig);
    }
}

// The actions in the segments stay in [-1, 1], and the toy's metrics say where they landed in its own range.
static void count_ends(const Policy *policy, double *high, double *low, float *largest) {
    Rig *rig = rig_new("task=toy-match action_repeat=1");
    const Round *round = rig_round(rig, policy);
    *high = *low = 0;
    *largest = 0;
    for (int s = 0; s < round->streams; s++)
        for (size_t p = 0; p < round->segments[s]->n_pieces; p++) {
            const Fac__Piece *piece = round->segments[s]->pieces[p];
            assert_int_equal(piece->end, FAC__PIECE__END__TRUNCATED);
            *high += piece->metrics[1] / 800;
            *low += piece->metrics[2] / 800;
            for (size_t i = 0; i < piece->n_actions; i++)
                *largest = fmaxf(*largest, fabsf(piece->actions[i]));
        }
    rig_destroy(&rig);
}

TEST(warm_up_and_policy_cover_an_uneven_range) {
    double high = 0;
    double low = 0;
    float largest = 0;
    count_ends(nullptr, &high, &low, &largest);
    assert_near(high, 0.05 / (TOY_HIGH - TOY_LOW), 0.015);
    assert_near(low, 0.05 / (TOY_HIGH - TOY_LOW), 0.015);
    assert_near(largest, 0.995, 0.005);

    Policy *extremes = constant_policy(2, 2, -20, 40, 0);
    count_ends(extremes, &high, &low, &largest);
    assert_near(high + low, 1, 1e-9);
    assert_near(high, 0.5, 0.25);
    assert_near(largest, 1, 0);
    policy_destroy(&extremes);
}

TEST(noise_is_ar1_and_uncorrelated_across_dimensions_and_streams) {
    enum { STREAMS = 2, ACTIONS = 3, SERIES = STREAMS * ACTIONS, STEPS = 20000 };
    const double sigma = 0.1;
    Policy *policy = constant_policy(1, ACTIONS, 0, 0, sigma);
    Exploration streams[STREAMS];
    for (int s = 0; s < STREAMS; s++) exploration_start(&streams[s], 1, s, 0, ACTIONS);
    double together[SERIES][SERIES] = {0};
    double lagged[SERIES] = {0};
    float before[SERIES] = {0};
    for (int t = 0; t < STEPS; t++) {
        float now[SERIES];
        for (ptrdiff_t s = 0; s < STREAMS; s++)
            exploration_act(&streams[s], policy, t, (float[2]){0}, now + s * ACTIONS);
        for (int i = 0; i < SERIES; i++) {
            for (int j = 0; j < SERIES; j++) together[i][j] += now[i] * now[j] / (sigma * sigma * STEPS);
            lagged[i] += now[i] * before[i] / (sigma * sigma * STEPS);
        }
        memcpy(before, now, sizeof now);
    }
    for (int i = 0; i < SERIES; i++) {
        for (int j = 0; j < SERIES; j++) assert_near(together[i][j], i == j, 0.04);
        assert_near(lagged[i], 0.5, 0.04);
    }
    policy_destroy(&policy);
}

TEST(each_episode_has_its_own_size_and_correlation_of_noise) {
    enum { EPISODES = 200, STEPS = 4000 };
    const double sigma = 0.05;
    Policy *policy = constant_policy(1, 1, 0, 0, sigma);
    policy->noise_variety = 1;
    double moments[3][2] = {0}; // of the two factors' logarithms, and of their product
    for (int episode = 0; episode < EPISODES; episode++) {
        Exploration exploration;
        exploration_start(&exploration, 1, 0, episode, 1);
        double squares = 0;
        double lagged = 0;
        float now = 0;
        for (int t = 0; t < STEPS; t++) {
            const float before = now;
            exploration_act(&exploration, policy, t, (float[2]){0}, &now);
            squares += now * now;
            lagged += now * before;
        }
        const double size = log2(sqrt(squares / STEPS) / sigma);
        const double freshness = log2((1 - lagged / squares) / 0.5);
        assert_true(fabs(size) < 1.15 && fabs(freshness) < 1.25);
        const double values[] = {size, freshness, size * freshness};
        for (int i = 0; i < COUNT(values); i++) {
            moments[i][0] += values[i] / EPISODES;
            moments[i][1] += values[i] * values[i] / EPISODES;
        }
    }
    for (int i = 0; i < 3; i++) assert_near(moments[i][0], 0, 0.1);
    for (int i = 0; i < 2; i++) assert_near(moments[i][1], 1 / 3.0, 0.06);
    policy_destroy(&policy);
}

TEST(neighbouring_seeds_share_no_episode) {
    enum { SEEDS = 3, STREAMS = 8, EPISODES = 100, ALL = SEEDS * STREAMS * EPISODES };
    uint32_t seen[ALL]; // the control suite takes 32 bits of a seed
    for (int i = 0; i < ALL; i++) {
        Exploration exploration;
        exploration_start(&exploration, 1 + i % SEEDS, i / SEEDS % STREAMS, i / SEEDS / STREAMS, 1);
        seen[i] = (uint32_t)exploration_seed(&exploration);
        for (int j = 0; j < i; j++) assert_int_not_equal(seen[i], seen[j]);
    }
}

TEST(short_episodes_end_as_time_limits_do_and_grow) {
    Rig *rig = rig_new(MATCH "task.length=37 short_episodes=5");
    int64_t lengths[4] = {0};
    for (int round = 0; round < 500; round++) {
        const Round *got = rig_round(rig, nullptr);
        for (int s = 0; s < 4; s++) {
            const Fac__Piece *piece = got->segments[s]->pieces[0];
            if (piece->end == FAC__PIECE__END__OPEN) continue;
            assert_int_equal(piece->end, FAC__PIECE__END__TRUNCATED);
            lengths[s] = piece->first_step + (int64_t)piece->n_rewards;
            if (round < 300) assert_int_equal(lengths[s], s == 0 ? 37 : 5);
        }
    }
    assert_int_equal(lengths[0], 37);
    assert_int_equal(lengths[3], 7); // after nearly 16,000 steps
    rig_destroy(&rig);
}

TEST(a_task_that_always_fails_stops_its_stream) {
    Rig *rig = rig_new(MATCH "task.faults=1");
    Error error;
    assert_null(rig_segment(rig, 0, nullptr, &error));
    assert_says(&error, "20 episodes in a row failed: an observation is nan");
    rig_destroy(&rig);
}

static void assert_refused(const Rig *rig, const Fac__Segment *segment, const char *reason) {
    Error error;
    assert_false(ledger_check(rig->ledger, segment, &error));
    assert_says(&error, reason);
}

TEST(the_learner_checks_the_version_that_played_a_segment) {
    Rig *rig = rig_new(MATCH);
    for (int round = 0; round < 5; round++) rig_round(rig, nullptr);
    Error error;
    Fac__Segment *segment = rig_segment(rig, 0, nullptr, &error);
    segment->version--;
    assert_refused(rig, segment, "round 5 was played with version 3 of the parameters, not 4");
    rig_destroy(&rig);
}

TEST(an_unsound_segment_is_refused_and_changes_nothing) {
    Rig *rig = rig_new(MATCH);
    rig_round(rig, nullptr);
    Error error;
    const Fac__Segment *segment = rig_segment(rig, 0, nullptr, &error);
    Fac__Piece *piece = segment->pieces[0];
    const struct {
        float *place;
        float value;
        const char *reason;
    } changes[] = {{&piece->rewards[3], NAN, "not finite"},
                   {&piece->observations[10], INFINITY, "not finite"},
                   {&piece->actions[1], 1.01F, "outside [-1, 1]"},
                   {&piece->actions[1], NAN, "outside [-1, 1]"},
                   {&piece->observations[0], 8, "does not continue"}};
    for (int i = 0; i < COUNT(changes); i++) {
        const float kept = *changes[i].place;
        *changes[i].place = changes[i].value;
        assert_refused(rig, segment, changes[i].reason);
        *changes[i].place = kept;
    }
    const Fac__Piece sound = *piece;
    piece->n_actions -= 2;
    assert_refused(rig, segment, "wrong shape");
    piece->n_rewards--;
    piece->n_observations -= 3;
    assert_refused(rig, segment, "has 7 steps, not 8");
    *piece = sound;
    piece->episode++;
    assert_refused(rig, segment, "does not continue");
    *piece = sound;
    assert_true(ledger_check(rig->ledger, segment, &error));
    rig_destroy(&rig);
}

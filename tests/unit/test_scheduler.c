// The plan, and the scheduler under seeded orders of events.
#include "learner/scheduler.h"
#include "tests/support/unit.h"

#include <stdio.h>
#include <stdlib.h>

TEST(warm_up_and_frames_round_up_to_whole_rounds) {
    const Config config = config_of("envs=4 steps_per_iteration=8");
    const Plan plan = plan_new(&config);
    assert_int_equal(plan.segment_steps, 200);
    assert_int_equal(plan_frames(&plan, plan.warmup_rounds), 11200);
    assert_int_equal(plan_frames(&plan, plan.rounds), 500800);
    assert_int_equal(plan_iterations(&plan, plan.warmup_rounds + 1), 100);
    int evaluations = 0;
    for (int64_t version = 0; version <= plan.rounds; version++)
        evaluations += plan_evaluates(&plan, version);
    assert_int_equal(evaluations, 11);
}

TEST(the_ratio_of_updates_to_data_holds_when_rounds_do_not_divide) {
    const Config config = config_of("envs=7 steps_per_iteration=0.3 round_iterations=10 warmup_frames=0");
    const Plan plan = plan_new(&config);
    assert_int_equal(plan.segment_steps, 1);
    assert_int_equal(plan_iterations(&plan, 3000), 70000);
}

enum { ACTORS = 5, MAX_STREAMS = 7, MAX_OWED = 64 };

typedef struct {
    bool present;
    Order owed[MAX_OWED]; // a segment's has its stream in `episode`
    int owed_count;
} FakeActor;

typedef struct {
    Plan plan;
    Scheduler *scheduler;
    FakeActor actors[ACTORS];
    int holder[MAX_STREAMS]; // the actor that has the stream's state, or -1
    int64_t delivered[MAX_STREAMS];
    int64_t complete, consumed, last_evaluated;
    uint64_t seed;
} World;

static void take_orders(World *w) {
    for (Order order; scheduler_next(w->scheduler, &order);) {
        FakeActor *actor = &w->actors[order.actor];
        assert_true(actor->present);
        assert_true(order.version <= w->consumed && scheduler_needs(w->scheduler, order.version));
        if (order.kind == ORDER_EVALUATE) actor->owed[actor->owed_count++] = order;
        for (int i = 0; i < order.stream_count; i++) {
            order.episode = order.streams[i].stream;
            assert_int_equal(order.round, w->complete);
            assert_int_equal(order.version, plan_version(&w->plan, order.round));
            assert_true(order.streams[i].moved || w->holder[order.episode] == order.actor);
            w->holder[order.episode] = order.actor;
            actor->owed[actor->owed_count++] = order;
        }
    }
}

static void deliver(World *w, int index) {
    FakeActor *actor = &w->actors[index];
    if (actor->owed_count == 0) return;
    Order *slot = &actor->owed[pick(&w->seed, 0, actor->owed_count - 1)];
    const Order order = *slot;
    *slot = actor->owed[--actor->owed_count];
    if (order.kind == ORDER_EVALUATE) {
        scheduler_evaluated(w->scheduler, (index + 1) % ACTORS, order.version, order.episode, -1, true);
        scheduler_evaluated(w->scheduler, index, order.version, order.episode,
                            (double)(order.version + order.episode), false);
        scheduler_evaluated(w->scheduler, index, order.version, order.episode, -1, true);
        return;
    }
    assert_false(scheduler_expects(w->scheduler, (index + 1) % ACTORS, order.round, order.episode));
    assert_true(scheduler_expects(w->scheduler, index, order.round, order.episode));
    assert_int_equal(w->delivered[order.episode]++, order.round);
    w->complete += scheduler_deliver(w->scheduler, order.episode);
    assert_false(scheduler_expects(w->scheduler, index, order.round, order.episode));
    assert_true(w->complete - w->consumed <= w->plan.lag + 1);
}

static void come_or_go(World *w, int index) {
    w->actors[index] = (FakeActor){.present = !w->actors[index].present};
    (w->actors[index].present ? scheduler_join : scheduler_leave)(w->scheduler, index);
    for (int s = 0; s < w->plan.streams; s++)
        if (w->holder[s] == index) w->holder[s] = -1;
}

static void record(World *w) {
    EvaluationResult result;
    if (!scheduler_take_evaluation(w->scheduler, &result)) return;
    while (!plan_evaluates(&w->plan, ++w->last_evaluated)) {
    }
    assert_int_equal(result.version, w->last_evaluated);
    assert_int_equal(result.faults, 0);
    for (int e = 0; e < w->plan.eval_episodes; e++)
        assert_near(result.returns[e], (double)(result.version + e), 0);
}

static void simulate(uint64_t seed) {
    char assignments[200];
    const int numbers[] = {pick(&seed, 1, MAX_STREAMS), pick(&seed, 0, 3), pick(&seed, 1, 150),
                           pick(&seed, 1, 100)};
    snprintf(assignments, sizeof assignments,
             "round_iterations=1 steps_per_iteration=0 envs=%d lag=%d frames=%d eval_every=%d", numbers[0],
             numbers[1], numbers[2], numbers[3]);
    const Config config = config_of(assignments);
    World w = {.plan = plan_new(&config), .last_evaluated = -1, .seed = seed};
    w.scheduler = scheduler_new(&w.plan);
    for (int s = 0; s < MAX_STREAMS; s++) w.holder[s] = -1;
    for (int events = 0; !scheduler_finished(w.scheduler); events++) {
        assert_true(events < 1000000);
        const int event = pick(&w.seed, 0, 19);
        const int actor = pick(&w.seed, 0, ACTORS - 1);
        if (event == 0) come_or_go(&w, actor);
        if (event == 1) record(&w);
        if (event == 2 && w.consumed < w.complete) {
            w.consumed++;
            scheduler_consumed(w.scheduler);
        }
        if (event > 2 && event < 10) take_orders(&w);
        if (event >= 10) deliver(&w, actor);
    }
    for (int s = 0; s < w.plan.streams; s++) assert_int_equal(w.delivered[s], w.plan.rounds);
    assert_int_equal(w.last_evaluated, w.plan.rounds);
    scheduler_destroy(&w.scheduler);
}

TEST(every_segment_and_evaluation_is_taken_once_in_any_order_of_events) {
    for (uint64_t seed = 0; seed < 500; seed++) simulate(seed);
}

TEST(streams_spread_over_a_newcomer_and_then_stay) {
    const Config config = config_of("envs=8 lag=8");
    const Plan plan = plan_new(&config);
    Scheduler *scheduler = scheduler_new(&plan);
    const int expected_moves[] = {8, 4, 3, 0}; // the newcomer's share, rounded up
    for (int round = 0; round < COUNT(expected_moves); round++) {
        if (round < 3) scheduler_join(scheduler, round);
        int moves = 0;
        for (Order order; scheduler_next(scheduler, &order);)
            for (int i = 0; i < order.stream_count; i++) moves += order.streams[i].moved;
        assert_int_equal(moves, expected_moves[round]);
        for (int s = 0; s < plan.streams; s++) scheduler_deliver(scheduler, s);
    }
    scheduler_destroy(&scheduler);
}

// The plan, and the scheduler under seeded orders of events.
#include "learner/scheduler.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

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

// An order as its actor has it.
typedef struct {
    Order order;
    int streams[MAX_STREAMS];
} Job;

typedef struct {
    bool present;
    Job owed[MAX_OWED]; // it plays segments in the order given
    int owed_count;
} FakeActor;

typedef struct {
    Plan plan;
    Scheduler *scheduler;
    FakeActor actors[ACTORS];
    int holder[MAX_STREAMS]; // the actor that has the stream's state, or -1
    int64_t delivered[MAX_STREAMS];
    int64_t logged, submitted, consumed, last_evaluated;
    int64_t saved_version, saved_evaluated; // as of the last checkpoint
    double now;
    uint64_t seed;
} World;

static void take_orders(World *w) {
    while (scheduler_recall(w->scheduler)) assert_true(++w->submitted <= w->logged);
    assert_true(w->submitted - w->consumed <= w->plan.lag + 1);
    scheduler_tick(w->scheduler, w->now);
    for (Order order; scheduler_next(w->scheduler, &order);) {
        FakeActor *actor = &w->actors[order.actor];
        assert_true(actor->present && !scheduler_is_late(w->scheduler, order.actor));
        if (actor->owed_count >= MAX_OWED) abort();
        assert_true(order.version <= w->consumed && scheduler_needs(w->scheduler, order.version));
        Job *job = &actor->owed[actor->owed_count++];
        job->order = order;
        for (int i = 0; i < order.stream_count; i++) {
            const int stream = job->streams[i] = order.streams[i].stream;
            assert_int_equal(order.round, w->logged);
            assert_int_equal(order.version, plan_version(&w->plan, order.round));
            assert_true(order.streams[i].moved || w->holder[stream] == order.actor);
            w->holder[stream] = -1;
        }
    }
}

static void deliver_segments(World *w, int index, const Job *job) {
    const int64_t round = job->order.round;
    for (const int *stream = job->streams; stream < job->streams + job->order.stream_count; stream++) {
        assert_int_equal(scheduler_expects(w->scheduler, index, round, *stream),
                         !scheduler_is_late(w->scheduler, index));
        if (scheduler_is_late(w->scheduler, index)) continue;
        assert_false(scheduler_expects(w->scheduler, (index + 1) % ACTORS, round, *stream));
        assert_int_equal(w->delivered[*stream]++, round);
        w->holder[*stream] = index;
        if (scheduler_deliver(w->scheduler, *stream)) assert_int_equal(++w->submitted, ++w->logged);
        assert_false(scheduler_expects(w->scheduler, index, round, *stream));
    }
    scheduler_answered(w->scheduler, index, 0.01 * pick(&w->seed, 1, 1 + 10 * index));
}

static void answer(World *w, int index) {
    FakeActor *actor = &w->actors[index];
    if (actor->owed_count == 0) return;
    const int at =
        actor->owed[0].order.kind == ORDER_EVALUATE && actor->owed_count > 1 ? pick(&w->seed, 0, 1) : 0;
    const Job job = actor->owed[at];
    memmove(actor->owed + at, actor->owed + at + 1, (size_t)(--actor->owed_count - at) * sizeof job);
    if (job.order.kind == ORDER_PLAY) {
        deliver_segments(w, index, &job);
        return;
    }
    Evaluations *evaluations = scheduler_evaluations(w->scheduler);
    const EvaluationJob played = {job.order.version, job.order.episode};
    evaluations_finish(evaluations, ACTORS, played, -1, true, w->now);
    evaluations_finish(evaluations, index, played, (double)(played.version + played.episode), false, w->now);
    evaluations_finish(evaluations, index, played, -1, true, w->now);
}

static void come_or_go(World *w, int index) {
    w->actors[index] = (FakeActor){.present = !w->actors[index].present};
    (w->actors[index].present ? scheduler_join : scheduler_leave)(w->scheduler, index);
    for (int s = 0; s < w->plan.streams; s++)
        if (w->holder[s] == index) w->holder[s] = -1;
}

static void record(World *w) {
    EvaluationResult result;
    if (!evaluations_take(scheduler_evaluations(w->scheduler), &result)) return;
    while (!plan_evaluates(&w->plan, ++w->last_evaluated)) {
    }
    assert_int_equal(result.version, w->last_evaluated);
    assert_int_equal(result.faults, 0);
    for (int e = 0; e < w->plan.eval_episodes; e++)
        assert_near(result.returns[e], (double)(result.version + e), 0);
}

// From the checkpoint, with a log that may have lost any of the rounds since.
static void restart(World *w) {
    scheduler_destroy(&w->scheduler);
    w->submitted = w->consumed = w->saved_version;
    w->last_evaluated = w->saved_evaluated;
    w->logged = pick(&w->seed, (int)w->consumed, (int)w->logged);
    w->scheduler = scheduler_new(&w->plan, w->consumed, w->logged);
    for (int64_t version = w->last_evaluated + 1; version <= w->consumed; version++)
        if (plan_evaluates(&w->plan, version)) evaluations_open(scheduler_evaluations(w->scheduler), version);
    memset(w->actors, 0, sizeof w->actors);
    for (int s = 0; s < MAX_STREAMS; s++) {
        w->holder[s] = -1;
        w->delivered[s] = w->logged;
    }
}

static void simulate(uint64_t seed, Config *config) {
    config->envs = pick(&seed, 1, MAX_STREAMS);
    config->steps_per_iteration = (double)config->envs;
    config->lag = pick(&seed, 0, 3);
    config->frames = pick(&seed, 1, 100);
    config->eval_every = pick(&seed, 1, 100);
    World *w =
        memory_copy(&(World){.plan = plan_new(config), .saved_evaluated = -1, .seed = seed}, sizeof *w);
    w->plan.eval_episodes = 2;
    restart(w);
    for (int events = 0; !scheduler_finished(w->scheduler); events++) {
        assert_true(events < 1000000);
        const int event = pick(&w->seed, 0, 19);
        const int actor = pick(&w->seed, 0, ACTORS - 1);
        if (event == 0) come_or_go(w, actor);
        if (event == 1) record(w);
        if (event == 2 && w->consumed < w->submitted) {
            w->consumed++;
            scheduler_consumed(w->scheduler);
        }
        if (event == 3) w->now += pick(&w->seed, 0, 9) == 0 ? 20 : 0.1;
        if (event == 4 && actor == 0) {
            w->saved_version = w->consumed;
            w->saved_evaluated = w->last_evaluated;
        }
        if (event == 5 && pick(&w->seed, 0, 29) == 0) restart(w);
        if (event > 5 && event < 10) take_orders(w);
        if (event >= 10) answer(w, actor);
    }
    for (int s = 0; s < w->plan.streams; s++) assert_int_equal(w->delivered[s], w->plan.rounds);
    assert_int_equal(w->last_evaluated, w->plan.rounds);
    scheduler_destroy(&w->scheduler);
    free(w);
}

TEST(every_segment_and_evaluation_is_taken_once_in_ten_thousand_orders_of_events) {
    Config config = config_of("round_iterations=1");
    for (uint64_t seed = 0; seed < 10000; seed++) simulate(seed, &config);
}

// Plays a round, in which a segment takes each actor so many seconds. Returns how many streams moved.
static int play_round(Scheduler *scheduler, const double *seconds, int *streams) {
    int moves = 0;
    memset(streams, 0, ACTORS * sizeof *streams);
    for (Order order; scheduler_next(scheduler, &order);) {
        streams[order.actor] += order.stream_count;
        for (int i = 0; i < order.stream_count; i++) moves += order.streams[i].moved;
        for (int i = 0; i < order.stream_count; i++) scheduler_deliver(scheduler, order.streams[i].stream);
        if (order.kind == ORDER_PLAY) scheduler_answered(scheduler, order.actor, seconds[order.actor]);
    }
    scheduler_consumed(scheduler);
    return moves;
}

TEST(streams_spread_over_a_newcomer_and_then_stay) {
    const Config config = config_of("envs=8 lag=0");
    const Plan plan = plan_new(&config);
    Scheduler *scheduler = scheduler_new(&plan, 0, 0);
    const int expected_moves[] = {8, 4, 3, 0, 0, 0}; // the newcomer's share, rounded up
    int streams[ACTORS];
    for (int round = 0; round < COUNT(expected_moves); round++) {
        if (round < 3) scheduler_join(scheduler, round);
        assert_int_equal(play_round(scheduler, (double[]){1, 1.5, round == 3 ? 50 : 1}, streams),
                         expected_moves[round]);
    }
    scheduler_destroy(&scheduler);
}

TEST(streams_follow_the_actors_speeds_and_one_left_with_none_gets_another_try) {
    const Config config = config_of("envs=20 lag=0 frames=1e9 eval_every=1e9");
    const Plan plan = plan_new(&config);
    Scheduler *scheduler = scheduler_new(&plan, 0, 0);
    int streams[ACTORS];
    for (int actor = 0; actor < 3; actor++) scheduler_join(scheduler, actor);
    for (int round = 0; round < 3; round++) play_round(scheduler, (double[]){0.01, 0.04, 1}, streams);
    assert_memory_equal(streams, ((int[]){16, 4, 0}), 3 * sizeof(int));
    assert_int_equal(play_round(scheduler, (double[]){0.01, 0.04, 1}, streams), 0);
    for (int round = 0; round < 500; round++) {
        scheduler_tick(scheduler, round * 2.0);
        play_round(scheduler, (double[]){0.01, 0.01, 0.01}, streams);
    }
    for (int actor = 0; actor < 3; actor++) assert_true(streams[actor] == 6 || streams[actor] == 7);
    scheduler_destroy(&scheduler);
}

TEST(an_overdue_actor_loses_its_streams_only_to_one_that_is_idle) {
    const Config config = config_of("envs=2");
    const Plan plan = plan_new(&config);
    Scheduler *scheduler = scheduler_new(&plan, 0, 0);
    Order order;
    scheduler_join(scheduler, 0);
    assert_true(scheduler_next(scheduler, &order));
    scheduler_tick(scheduler, 1000);
    assert_false(scheduler_is_late(scheduler, 0));
    scheduler_join(scheduler, 1);
    scheduler_tick(scheduler, 1000);
    assert_true(scheduler_is_late(scheduler, 0) && scheduler_next(scheduler, &order));
    assert_true(order.actor == 1 && order.stream_count == 2 && order.streams[0].moved);

    // The second gets twice as long as the first.
    scheduler_answered(scheduler, 0, 1);
    scheduler_tick(scheduler, 1005);
    assert_false(scheduler_is_late(scheduler, 0) || scheduler_is_late(scheduler, 1));
    scheduler_tick(scheduler, 1007);
    assert_true(scheduler_is_late(scheduler, 1));
    scheduler_destroy(&scheduler);
}

#include "learner/exchange.h"

#include "common/log.h"
#include "common/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

// A round that has been out for this long is worth a word.
#define STALL_SECONDS 60.0

struct Exchange {
    ExchangeParts with;
    Round *round; // the one being gathered
    bool whole;
    Fac__Position *positions, **position_list;
    bool joined[MAX_ACTORS];
    int hopeless;    // a stream, or -1
    double dealt_at; // of the last order to play that is still unanswered and untold of; otherwise infinite
    bool told_of_loss, told_of_idle, told_of_late;
};

// At worst every step is an episode of its own, and one actor plays every stream.
static double round_bytes(const Plan *plan, const Description *task) {
    enum { PIECE_OVERHEAD = 200 };
    const double step =
        4.0 * (2 * task->observation_size + task->action_count + 2 * task->metric_count) + PIECE_OVERHEAD;
    return step * (double)plan->segment_steps * plan->streams;
}

Exchange *exchange_new(ExchangeParts parts, Error *error) {
    const double bytes = round_bytes(parts.plan, parts.task);
    if (bytes > MAX_ACTOR_MESSAGE) {
        error_set(error, STATUS_BAD_INPUT,
                  "a round could take %.0f MiB, and the limit is %d; lower round_iterations, "
                  "steps_per_iteration or envs",
                  bytes / (1 << 20), MAX_ACTOR_MESSAGE >> 20);
        return nullptr;
    }
    server_allow(parts.server, (size_t)bytes);
    const size_t streams = (size_t)parts.plan->streams;
    Exchange *exchange = memory_new(1, sizeof *exchange);
    exchange->with = parts;
    exchange->hopeless = -1;
    exchange->dealt_at = INFINITY;
    exchange->round = round_new(parts.plan->streams);
    exchange->positions = memory_new(streams, sizeof(Fac__Position));
    exchange->position_list = (Fac__Position **)memory_new(streams, sizeof(Fac__Position *));
    for (size_t i = 0; i < streams; i++) exchange->position_list[i] = &exchange->positions[i];
    return exchange;
}

void exchange_destroy(Exchange **exchange) {
    Exchange *self = *exchange;
    if (!self) return;
    round_destroy(&self->round);
    free(self->positions);
    free((void *)self->position_list);
    free(self);
    *exchange = nullptr;
}

bool exchange_join(Exchange *exchange, int actor, const Description *task, Error *error) {
    if (exchange->joined[actor]) return fail(error, "it described its task twice");
    if (!description_equal(task, exchange->with.task))
        return fail(error, "its task differs from the run's, in its observations, actions or control period");
    exchange->joined[actor] = true;
    scheduler_join(exchange->with.scheduler, actor);
    if (++exchange->with.progress->actors > exchange->with.plan->streams && !exchange->told_of_idle) {
        log_line(
            "there are more actors than the %d streams, so some only evaluate; raise envs to use them all",
            exchange->with.plan->streams);
        exchange->told_of_idle = true;
    }
    return true;
}

void exchange_leave(Exchange *exchange, int actor) {
    if (!exchange->joined[actor]) return;
    exchange->joined[actor] = false;
    exchange->with.progress->actors--;
    scheduler_leave(exchange->with.scheduler, actor);
    broadcast_forget(exchange->with.broadcast, actor);
}

static void strike(Exchange *exchange, int stream, int64_t episode, int64_t step) {
    const Strike outcome = ledger_strike(exchange->with.ledger, stream, episode, step);
    if (outcome == STRIKE_HOPELESS) exchange->hopeless = stream;
    if (outcome == STRIKE_CUT)
        log_line("a segment of stream %d has failed %d times, so its episode is cut", stream, MAX_STRIKES);
}

// A segment that the actor does not owe is a duplicate, and is dropped.
static bool take_segments(Exchange *exchange, int actor, Fac__Message **message, Error *error) {
    const Fac__Segments *list = (*message)->segments;
    for (size_t i = 0; i < list->n_segments; i++) {
        const Fac__Segment *segment = list->segments[i];
        if (!scheduler_expects(exchange->with.scheduler, actor, segment->round, segment->stream)) continue;
        if (!ledger_check(exchange->with.ledger, segment, error)) {
            strike(exchange, segment->stream, -1, 0);
            return false;
        }
        if (segment->pieces[0]->end == FAC__PIECE__END__LOST && !exchange->told_of_loss) {
            log_line("stream %d moved, and its episode could not be replayed: this run is no longer "
                     "bit-reproducible",
                     segment->stream);
            exchange->told_of_loss = true;
        }
        exchange->round->segments[segment->stream] = segment;
        if (*message) exchange->round->messages[exchange->round->message_count++] = *message;
        *message = nullptr;
        exchange->whole = scheduler_deliver(exchange->with.scheduler, segment->stream);
    }
    scheduler_answered(exchange->with.scheduler, actor, list->seconds / (double)list->n_segments);
    return true;
}

static bool take_failure(Exchange *exchange, int actor, const Fac__Failed *failed, Error *error) {
    if (failed->during == FAC__FAILED__DURING__SEGMENT &&
        scheduler_expects(exchange->with.scheduler, actor, failed->round, failed->stream))
        strike(exchange, failed->stream, failed->episode, failed->step);
    if (failed->during == FAC__FAILED__DURING__EVALUATION && isfinite(failed->total))
        evaluations_strike(scheduler_evaluations(exchange->with.scheduler), actor, failed->total);
    return fail(error, "%s", failed->reason);
}

bool exchange_receive(Exchange *exchange, int actor, Fac__Message **message, double now, Error *error) {
    const Fac__Message__BodyCase kind = (*message)->body_case;
    if (kind == FAC__MESSAGE__BODY_SEGMENTS) return take_segments(exchange, actor, message, error);
    if (kind == FAC__MESSAGE__BODY_FAILED) return take_failure(exchange, actor, (*message)->failed, error);
    if (kind != FAC__MESSAGE__BODY_EVALUATED) return fail(error, "it sent a message of an unexpected kind");
    const Fac__Evaluated *result = (*message)->evaluated;
    if (!isfinite(result->total)) return fail(error, "it sent a return that is not finite");
    const EvaluationJob job = {broadcast_average(exchange->with.broadcast, result->version), result->episode};
    evaluations_finish(scheduler_evaluations(exchange->with.scheduler), actor, job, result->total,
                       result->fault, now);
    return true;
}

Round *exchange_take_round(Exchange *exchange) {
    if (!exchange->whole) return nullptr;
    Round *round = exchange->round;
    exchange->round = round_new(round->streams);
    exchange->whole = false;
    exchange->dealt_at = INFINITY;
    return round;
}

static void order_play(Exchange *exchange, const Order *order) {
    const Plan *plan = exchange->with.plan;
    Fac__Play play = FAC__PLAY__INIT;
    play.round = order->round;
    play.version = order->version;
    play.warmup = order->round < plan->random_rounds;
    play.steps = (int32_t)plan->segment_steps;
    play.frames = plan_frames(plan, order->round);
    play.positions = exchange->position_list;
    play.n_positions = (size_t)order->stream_count;
    for (int i = 0; i < order->stream_count; i++) {
        exchange->positions[i] =
            ledger_position(exchange->with.ledger, order->streams[i].stream, order->streams[i].moved);
        exchange->positions[i].step_limit = plan_step_limit(plan, order->streams[i].stream, order->round);
    }
    if (!play.warmup)
        broadcast_deliver(exchange->with.broadcast, exchange->with.server, order->actor, order->version);
    server_send(exchange->with.server, order->actor, MESSAGE(PLAY, play, &play));
}

static void order_evaluation(Exchange *exchange, const Order *order) {
    Fac__Evaluate evaluate = FAC__EVALUATE__INIT;
    evaluate.version = broadcast_average(exchange->with.broadcast, order->version);
    evaluate.episode = order->episode;
    evaluate.member = order->episode % exchange->with.plan->members;
    evaluate.frames = plan_frames(exchange->with.plan, order->version);
    broadcast_deliver(exchange->with.broadcast, exchange->with.server, order->actor, evaluate.version);
    server_send(exchange->with.server, order->actor, MESSAGE(EVALUATE, evaluate, &evaluate));
}

static void report_delays(Exchange *exchange, double now) {
    Progress *progress = exchange->with.progress;
    progress->late_actors = 0;
    for (int i = 0, seen = 0; seen < progress->actors; seen += exchange->joined[i++])
        progress->late_actors += scheduler_is_late(exchange->with.scheduler, i);
    if (progress->late_actors > 0 && !exchange->told_of_late) {
        log_line("an actor is late with its segments, so its streams move (`fac status` counts any more)");
        exchange->told_of_late = true;
    }
    if (now < exchange->dealt_at + STALL_SECONDS || progress->actors == 0) return;
    log_line("no actor has finished this round in %g s; if its environment hangs, kill it", STALL_SECONDS);
    exchange->dealt_at = INFINITY;
}

bool exchange_deal(Exchange *exchange, double now, Error *error) {
    if (exchange->hopeless >= 0)
        return fail(error, "a segment of stream %d still fails after %d episodes were cut",
                    exchange->hopeless, MAX_CUTS);
    scheduler_tick(exchange->with.scheduler, now);
    for (Order order; scheduler_next(exchange->with.scheduler, &order);) {
        (order.kind == ORDER_PLAY ? order_play : order_evaluation)(exchange, &order);
        if (order.kind == ORDER_PLAY) exchange->dealt_at = now;
    }
    report_delays(exchange, now);
    return true;
}

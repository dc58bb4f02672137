#include "learner/run.h"

#include "common/log.h"
#include "common/system.h"
#include "learner/broadcast.h"
#include "learner/ledger.h"
#include "learner/trainer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct Run {
    RunSetting with;
    PolicyContext context; // with the task's description, and the best member so far
    Scheduler *scheduler;
    Ledger *ledger;
    Broadcast *broadcast;
    Trainer *trainer;
    Round *round; // the one being gathered
    Fac__Position *positions, **position_list;
    bool joined[MAX_ACTORS];
    bool told_of_loss, told_of_idle;
};

static bool save(Run *run, int64_t version, Error *error) {
    const Bytes bytes = broadcast_encode(run->broadcast, version, run->context.best_member);
    const bool ok =
        bytes.size <= MAX_POLICY_BYTES
            ? folder_save_policy(run->with.folder, bytes, error)
            : refuse(error, "the policy takes %zu MiB, and the limit is %d; lower members or actor_hidden",
                     bytes.size >> 20, MAX_POLICY_BYTES >> 20);
    free(bytes.data);
    return ok;
}

bool run_save(Run *run, Error *error) {
    return save(run, broadcast_newest(run->broadcast), error);
}

static void take_version(Run *run, Version version) {
    Progress *progress = run->with.progress;
    progress->frames = plan_frames(run->with.plan, version.number);
    if (version.policy) broadcast_add(run->broadcast, run->scheduler, version.number, version.policy);
    if (!version.line) return;
    json_object_set_new(version.line, "seconds", json_real(system_seconds() - run->with.launched));
    json_object_set_new(version.line, "actors", json_integer(progress->actors));
    double updating = 0;
    double waiting = 0;
    json_unpack(version.line, "{sF sF s?F}", "update_seconds", &updating, "wait_seconds", &waiting,
                "train_return", &progress->train_return);
    if (waiting > 0) progress->waiting = waiting / (updating + waiting);
    folder_queue_line(run->with.folder, version.line, plan_evaluates(run->with.plan, version.number));
}

// At worst every step is an episode of its own, and one actor plays every stream.
static bool check_round_size(const Plan *plan, const Description *task, Error *error) {
    enum { PIECE_OVERHEAD = 200 };
    const double step =
        4.0 * (2 * task->observation_size + task->action_count + 2 * task->metric_count) + PIECE_OVERHEAD;
    const double bytes = step * (double)plan->segment_steps * plan->streams;
    return bytes <= MAX_ACTOR_MESSAGE || refuse(error,
                                                "a round could take %.0f MiB, and the limit is %d; lower "
                                                "round_iterations, steps_per_iteration or envs",
                                                bytes / (1 << 20), MAX_ACTOR_MESSAGE >> 20);
}

static bool start(Run *run, Error *error) {
    const Plan *plan = run->with.plan;
    const Description *task = &run->context.description;
    if (!check_round_size(plan, task, error)) return false;
    Training *training = training_new(run->with.config, plan, task, run->with.compute, error);
    if (!training) return false;
    take_version(run, training_first_version(training));
    run->trainer = trainer_new(training, error);
    return run->trainer && run_save(run, error);
}

Run *run_new(RunSetting setting, Description task, Error *error) {
    const size_t streams = (size_t)setting.plan->streams;
    Run *run = memory_new(1, sizeof *run);
    run->with = setting;
    run->context = (PolicyContext){.task = setting.config->task,
                                   .description = task,
                                   .action_repeat = (int)setting.config->action_repeat};
    run->scheduler = scheduler_new(setting.plan);
    run->ledger = ledger_new(setting.plan, &run->context.description);
    run->broadcast = broadcast_new(setting.plan, &run->context);
    run->round = round_new(setting.plan->streams);
    run->positions = memory_new(streams, sizeof(Fac__Position));
    run->position_list = (Fac__Position **)memory_new(streams, sizeof(Fac__Position *));
    for (size_t i = 0; i < streams; i++) run->position_list[i] = &run->positions[i];
    if (!start(run, error)) run_destroy(&run);
    return run;
}

void run_destroy(Run **run) {
    Run *self = *run;
    if (!self) return;
    trainer_destroy(&self->trainer);
    round_destroy(&self->round);
    broadcast_destroy(&self->broadcast);
    ledger_destroy(&self->ledger);
    scheduler_destroy(&self->scheduler);
    description_clear(&self->context.description);
    free(self->positions);
    free((void *)self->position_list);
    free(self);
    *run = NULL;
}

bool run_join(Run *run, int actor, const Description *task, Error *error) {
    if (run->joined[actor]) return fail(error, "it described its task twice");
    if (!description_equal(task, &run->context.description))
        return fail(error, "its task differs from the run's, in its observations, actions or control period");
    run->joined[actor] = true;
    scheduler_join(run->scheduler, actor);
    if (++run->with.progress->actors > run->with.plan->streams && !run->told_of_idle) {
        log_line(
            "there are more actors than the %d streams, so some only evaluate; raise envs to use them all",
            run->with.plan->streams);
        run->told_of_idle = true;
    }
    return true;
}

void run_leave(Run *run, int actor) {
    if (!run->joined[actor]) return;
    run->joined[actor] = false;
    run->with.progress->actors--;
    scheduler_leave(run->scheduler, actor);
    broadcast_forget(run->broadcast, actor);
}

// A segment that the actor does not owe is a duplicate, and is dropped.
static bool take_segments(Run *run, int actor, Fac__Message **message, Error *error) {
    const Fac__Segments *list = (*message)->segments;
    for (size_t i = 0; i < list->n_segments; i++) {
        const Fac__Segment *segment = list->segments[i];
        if (!scheduler_expects(run->scheduler, actor, segment->round, segment->stream)) continue;
        if (!ledger_accept(run->ledger, segment, error)) return false;
        if (segment->pieces[0]->end == FAC__PIECE__END__LOST && !run->told_of_loss) {
            log_line("stream %d moved, and its episode could not be replayed: this run is no longer "
                     "bit-reproducible",
                     segment->stream);
            run->told_of_loss = true;
        }
        Round *round = run->round;
        round->segments[segment->stream] = segment;
        if (*message) round->messages[round->message_count++] = *message;
        *message = NULL;
        if (scheduler_deliver(run->scheduler, segment->stream)) {
            run->round = round_new(round->streams);
            trainer_submit(run->trainer, round);
            break;
        }
    }
    return true;
}

bool run_receive(Run *run, int actor, Fac__Message **message, Error *error) {
    if ((*message)->body_case == FAC__MESSAGE__BODY_SEGMENTS)
        return take_segments(run, actor, message, error);
    if ((*message)->body_case != FAC__MESSAGE__BODY_EVALUATED)
        return fail(error, "it sent a message of an unexpected kind");
    const Fac__Evaluated *result = (*message)->evaluated;
    if (!isfinite(result->total)) return fail(error, "it sent a return that is not finite");
    scheduler_evaluated(run->scheduler, actor, result->version, result->episode, result->total,
                        result->fault);
    return true;
}

// Episode e is played by member e % members.
static bool record_evaluation(Run *run, const EvaluationResult *result, Error *error) {
    const int episodes = run->with.plan->eval_episodes;
    const int members = (int)run->with.config->members;
    json_t *returns = json_array();
    json_t *member_returns = json_array();
    double mean = 0;
    for (int e = 0; e < episodes; e++) {
        json_array_append_new(returns, json_real(result->returns[e]));
        mean += result->returns[e] / episodes;
    }
    double best = -INFINITY;
    for (int m = 0; m < members; m++) {
        double total = 0;
        int count = 0;
        for (int e = m; e < episodes; e += members, count++) total += result->returns[e];
        json_array_append_new(member_returns, json_real(total / count));
        if (total / count > best) run->context.best_member = m;
        best = fmax(best, total / count);
    }
    folder_complete_line(run->with.folder,
                         json_pack("{sf so so si}", "eval_return", mean, "eval_returns", returns,
                                   "eval_member_returns", member_returns, "eval_faults", result->faults));
    run->with.progress->eval_return = mean;
    run->with.progress->eval_frames = plan_frames(run->with.plan, result->version);
    return save(run, result->version, error);
}

static void order_play(Run *run, const Order *order) {
    Fac__Play play = FAC__PLAY__INIT;
    play.round = order->round;
    play.version = order->version;
    play.warmup = order->round < run->with.plan->warmup_rounds;
    play.steps = (int32_t)run->with.plan->segment_steps;
    play.frames = plan_frames(run->with.plan, order->round);
    play.positions = run->position_list;
    play.n_positions = (size_t)order->stream_count;
    for (int i = 0; i < order->stream_count; i++)
        run->positions[i] = ledger_position(run->ledger, order->streams[i].stream, order->streams[i].moved);
    if (!play.warmup) broadcast_deliver(run->broadcast, run->with.server, order->actor, order->version);
    server_send(run->with.server, order->actor, MESSAGE(PLAY, play, &play));
}

static void order_evaluation(Run *run, const Order *order) {
    Fac__Evaluate evaluate = FAC__EVALUATE__INIT;
    evaluate.version = order->version;
    evaluate.episode = order->episode;
    evaluate.member = (int32_t)(order->episode % run->with.config->members);
    evaluate.frames = plan_frames(run->with.plan, order->version);
    broadcast_deliver(run->broadcast, run->with.server, order->actor, order->version);
    server_send(run->with.server, order->actor, MESSAGE(EVALUATE, evaluate, &evaluate));
}

bool run_advance(Run *run, Error *error) {
    Version version;
    for (TrainerNews news; (news = trainer_take(run->trainer, &version, error)) != TRAINER_BUSY;) {
        if (news == TRAINER_FAILED) return false;
        scheduler_consumed(run->scheduler);
        take_version(run, version);
    }
    EvaluationResult result;
    while (scheduler_take_evaluation(run->scheduler, &result))
        if (!record_evaluation(run, &result, error)) return false;
    for (Order order; scheduler_next(run->scheduler, &order);)
        (order.kind == ORDER_PLAY ? order_play : order_evaluation)(run, &order);
    return folder_flush(run->with.folder, false, error);
}

int run_descriptor(const Run *run) {
    return trainer_descriptor(run->trainer);
}

bool run_finished(const Run *run) {
    return scheduler_finished(run->scheduler);
}

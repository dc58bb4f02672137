#include "learner/scheduler.h"

#include "common/memory.h"
#include "learner/pace.h"

#include <math.h>
#include <stdlib.h>

enum { NOBODY = -1 };

// Segments are overdue after this long, and after so many times the longest recent wait for any. That doubles
// whenever some are taken back, so that even a round that is slow for every actor gets done.
#define LEAST_SECONDS 3.0
#define TIMES_LONGEST 4
#define LONGEST_FADES 0.98 // a round

typedef struct {
    enum { SEGMENT_DONE, SEGMENT_WAITING, SEGMENT_DEALT } state; // in the round in play
    int actor;                                                   // stays from one round to the next
    bool moved;
} StreamState;

typedef struct {
    bool present, late;
    int streams;
    int owed;       // segments
    int unanswered; // orders to play, taken back or not
    double dealt_at;
    Pace pace;
    double weight; // of each of its streams
} ActorState;

struct Scheduler {
    Plan plan;
    Evaluations *evaluations;
    ActorState actors[MAX_ACTORS];
    int actor_limit; // above every actor that has joined
    StreamState *streams;
    Dealt *dealt;

    int64_t consumed, logged;
    int64_t round;
    bool in_play, placed;
    int first_waiting;    // no stream before it waits
    int waiting, missing; // of the round's segments
    double now, longest, allowance;
};

Scheduler *scheduler_new(const Plan *plan, int64_t version, int64_t logged) {
    Scheduler *s = memory_new(1, sizeof *s);
    s->plan = *plan;
    s->evaluations = evaluations_new(plan->eval_episodes);
    s->streams = memory_new((size_t)plan->streams, sizeof *s->streams);
    s->dealt = memory_new((size_t)plan->streams, sizeof *s->dealt);
    s->consumed = s->round = version;
    s->logged = logged;
    for (int i = 0; i < plan->streams; i++) s->streams[i].actor = NOBODY;
    return s;
}

void scheduler_destroy(Scheduler **scheduler) {
    if (!*scheduler) return;
    evaluations_destroy(&(*scheduler)->evaluations);
    free((*scheduler)->streams);
    free((*scheduler)->dealt);
    free(*scheduler);
    *scheduler = nullptr;
}

Evaluations *scheduler_evaluations(Scheduler *s) {
    return s->evaluations;
}

void scheduler_join(Scheduler *s, int actor) {
    s->actors[actor] = (ActorState){.present = true};
    if (actor >= s->actor_limit) s->actor_limit = actor + 1;
}

static void take_back(Scheduler *s, int actor) {
    for (StreamState *stream = s->streams; stream < s->streams + s->plan.streams; stream++) {
        if (stream->actor != actor) continue;
        stream->actor = NOBODY;
        if (stream->state != SEGMENT_DEALT) continue;
        stream->state = SEGMENT_WAITING;
        s->waiting++;
    }
    s->actors[actor].streams = s->actors[actor].owed = 0;
    s->placed = false;
    evaluations_leave(s->evaluations, actor);
}

void scheduler_leave(Scheduler *s, int actor) {
    take_back(s, actor);
    s->actors[actor] = (ActorState){0};
}

static bool available(const ActorState *actor) {
    return actor->present && !actor->late;
}

void scheduler_tick(Scheduler *s, double now) {
    s->now = now;
    bool any_idle = false;
    for (int i = 0; i < s->actor_limit; i++) any_idle |= available(&s->actors[i]) && s->actors[i].owed == 0;
    const double patience = s->allowance * fmax(LEAST_SECONDS, TIMES_LONGEST * s->longest);
    bool any_late = false;
    for (int i = 0; any_idle && i < s->actor_limit; i++) {
        if (s->actors[i].owed == 0 || now <= s->actors[i].dealt_at + patience) continue;
        take_back(s, i);
        s->actors[i].late = any_late = true;
    }
    if (any_late) s->allowance *= 2;
}

bool scheduler_is_late(const Scheduler *s, int actor) {
    return s->actors[actor].late;
}

void scheduler_consumed(Scheduler *s) {
    if (plan_evaluates(&s->plan, ++s->consumed)) evaluations_open(s->evaluations, s->consumed);
}

static bool round_is_due(const Scheduler *s) {
    return !s->in_play && s->round < s->plan.rounds && s->consumed >= plan_version(&s->plan, s->round) &&
           evaluations_count(s->evaluations) < EVALUATION_BACKLOG;
}

bool scheduler_recall(Scheduler *s) {
    if (s->round >= s->logged || !round_is_due(s)) return false;
    s->round++;
    return true;
}

bool scheduler_expects(const Scheduler *s, int actor, int64_t round, int stream) {
    return s->in_play && round == s->round && stream >= 0 && stream < s->plan.streams &&
           s->streams[stream].state == SEGMENT_DEALT && s->streams[stream].actor == actor;
}

bool scheduler_deliver(Scheduler *s, int stream) {
    ActorState *actor = &s->actors[s->streams[stream].actor];
    s->streams[stream].state = SEGMENT_DONE;
    if (--actor->owed == 0) s->longest = fmax(s->longest, s->now - actor->dealt_at);
    if (--s->missing > 0) return false;
    s->in_play = false;
    s->round++;
    return true;
}

void scheduler_answered(Scheduler *s, int actor, double seconds) {
    ActorState *state = &s->actors[actor];
    if (state->unanswered == 0) return;
    if (seconds > 0 && isfinite(seconds)) pace_add(&state->pace, seconds, s->now);
    if (--state->unanswered == 0) state->late = false;
}

static void weigh_actors(Scheduler *s) {
    int count = 0;
    double fastest = INFINITY;
    for (ActorState *actor = s->actors; actor < s->actors + s->actor_limit; actor++) {
        if (!available(actor)) continue;
        count++;
        if (actor->streams > 0 && pace_get(&actor->pace, s->now) > 0)
            fastest = fmin(fastest, pace_get(&actor->pace, s->now));
    }
    for (ActorState *actor = s->actors; actor < s->actors + s->actor_limit; actor++)
        if (available(actor))
            actor->weight =
                pace_weight(pace_get(&actor->pace, s->now), fastest, (double)s->plan.streams / count);
}

static double load(const ActorState *actor, int more_streams) {
    return (actor->streams + more_streams) * fmax(actor->weight, 1);
}

// The one that would be done soonest with one more job. NOBODY if there is none.
static int least_loaded(const Scheduler *s, bool for_evaluation) {
    int best = NOBODY;
    for (int i = 0; i < s->actor_limit; i++) {
        if (!available(&s->actors[i]) || (for_evaluation && evaluations_busy(s->evaluations, i))) continue;
        if (best == NOBODY || load(&s->actors[i], 1) < load(&s->actors[best], 1)) best = i;
    }
    return best;
}

// Gives each waiting stream an actor. One stays where it is unless another actor would be done with it
// sooner.
static bool place_streams(Scheduler *s) {
    weigh_actors(s);
    int lightest = least_loaded(s, false);
    for (StreamState *stream = s->streams; lightest != NOBODY && stream < s->streams + s->plan.streams;
         stream++) {
        if (stream->state != SEGMENT_WAITING) continue;
        if (stream->actor != NOBODY && load(&s->actors[stream->actor], 0) <= load(&s->actors[lightest], 1))
            continue;
        if (stream->actor != NOBODY) s->actors[stream->actor].streams--;
        s->actors[lightest].streams++;
        *stream = (StreamState){SEGMENT_WAITING, lightest, true};
        lightest = least_loaded(s, false);
    }
    s->first_waiting = 0;
    return lightest != NOBODY;
}

static void start_round(Scheduler *s) {
    s->in_play = true;
    s->placed = false;
    s->waiting = s->missing = s->plan.streams;
    s->longest *= LONGEST_FADES;
    s->allowance = 1;
    for (int i = 0; i < s->plan.streams; i++) s->streams[i].state = SEGMENT_WAITING;
}

static bool next_play(Scheduler *s, Order *order) {
    if (s->round >= s->logged && round_is_due(s)) start_round(s);
    if (s->waiting == 0) return false;
    s->placed = s->placed || place_streams(s);
    if (!s->placed) return false;
    while (s->streams[s->first_waiting].state != SEGMENT_WAITING) s->first_waiting++;
    *order = (Order){.kind = ORDER_PLAY,
                     .actor = s->streams[s->first_waiting].actor,
                     .version = plan_version(&s->plan, s->round),
                     .round = s->round,
                     .streams = s->dealt};
    for (int i = s->first_waiting; i < s->plan.streams; i++) {
        StreamState *stream = &s->streams[i];
        if (stream->state != SEGMENT_WAITING || stream->actor != order->actor) continue;
        s->dealt[order->stream_count++] = (Dealt){i, stream->moved};
        *stream = (StreamState){SEGMENT_DEALT, order->actor, false};
    }
    ActorState *actor = &s->actors[order->actor];
    s->waiting -= order->stream_count;
    actor->owed += order->stream_count;
    actor->unanswered++;
    actor->dealt_at = s->now;
    return true;
}

static bool next_evaluation(Scheduler *s, Order *order) {
    EvaluationJob job;
    const int actor = evaluations_due(s->evaluations, s->now, &job) ? least_loaded(s, true) : NOBODY;
    if (actor == NOBODY) return false;
    evaluations_deal(s->evaluations, actor, job, s->now);
    *order = (Order){.kind = ORDER_EVALUATE, .actor = actor, .version = job.version, .episode = job.episode};
    return true;
}

bool scheduler_next(Scheduler *s, Order *order) {
    return next_play(s, order) || next_evaluation(s, order);
}

bool scheduler_needs(const Scheduler *s, int64_t version) {
    return evaluations_need(s->evaluations, version) || version >= plan_version(&s->plan, s->round);
}

bool scheduler_finished(const Scheduler *s) {
    return s->consumed == s->plan.rounds && evaluations_count(s->evaluations) == 0;
}

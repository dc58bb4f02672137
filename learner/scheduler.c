#include "learner/scheduler.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

// No round starts while this many evaluations are open. Each round already under way may open one more.
enum { EVALUATION_BACKLOG = 4, MAX_OPEN = EVALUATION_BACKLOG + MAX_LAG + 1, NOBODY = -1 };

typedef enum { JOB_WAITING, JOB_DEALT, JOB_DONE } JobState;

typedef struct {
    JobState state;
    int actor;
} Job;

typedef struct {
    Job job; // its segment of the round in play; the actor stays from one round to the next
    bool moved;
} StreamState;

typedef struct {
    bool present;
    bool evaluating;
    int streams;
} ActorState;

typedef struct {
    EvaluationResult result;
    Job episodes[MAX_EVAL_EPISODES];
    int waiting, missing;
} OpenEvaluation;

struct Scheduler {
    Plan plan;
    ActorState actors[MAX_ACTORS];
    int actor_limit; // above every actor that has joined
    StreamState *streams;
    Dealt *dealt;

    int64_t consumed;
    int64_t round;
    bool in_play;
    int waiting, missing; // of its segments

    OpenEvaluation open[MAX_OPEN]; // oldest first
    int open_count;
};

static void open_evaluation(Scheduler *s) {
    if (!plan_evaluates(&s->plan, s->consumed)) return;
    s->open[s->open_count++] = (OpenEvaluation){
        .result.version = s->consumed, .waiting = s->plan.eval_episodes, .missing = s->plan.eval_episodes};
}

Scheduler *scheduler_new(const Plan *plan) {
    Scheduler *s = memory_new(1, sizeof *s);
    s->plan = *plan;
    s->streams = memory_new((size_t)plan->streams, sizeof *s->streams);
    s->dealt = memory_new((size_t)plan->streams, sizeof *s->dealt);
    for (int i = 0; i < plan->streams; i++) s->streams[i].job.actor = NOBODY;
    open_evaluation(s);
    return s;
}

void scheduler_destroy(Scheduler **scheduler) {
    if (!*scheduler) return;
    free((*scheduler)->streams);
    free((*scheduler)->dealt);
    free(*scheduler);
    *scheduler = NULL;
}

void scheduler_join(Scheduler *s, int actor) {
    s->actors[actor] = (ActorState){.present = true};
    if (actor >= s->actor_limit) s->actor_limit = actor + 1;
}

static void take_back(Job *job, int actor, int *waiting) {
    if (job->actor != actor) return;
    job->actor = NOBODY;
    if (job->state != JOB_DEALT) return;
    job->state = JOB_WAITING;
    ++*waiting;
}

void scheduler_leave(Scheduler *s, int actor) {
    s->actors[actor] = (ActorState){0};
    for (int i = 0; i < s->plan.streams; i++) take_back(&s->streams[i].job, actor, &s->waiting);
    for (int e = 0; e < s->open_count; e++)
        for (int i = 0; i < s->plan.eval_episodes; i++)
            take_back(&s->open[e].episodes[i], actor, &s->open[e].waiting);
}

void scheduler_consumed(Scheduler *s) {
    s->consumed++;
    open_evaluation(s);
}

static bool owes(const Job *job, int actor) {
    return job->state == JOB_DEALT && job->actor == actor;
}

bool scheduler_expects(const Scheduler *s, int actor, int64_t round, int stream) {
    return s->in_play && round == s->round && stream >= 0 && stream < s->plan.streams &&
           owes(&s->streams[stream].job, actor);
}

bool scheduler_deliver(Scheduler *s, int stream) {
    s->streams[stream].job.state = JOB_DONE;
    if (--s->missing > 0) return false;
    s->in_play = false;
    s->round++;
    return true;
}

void scheduler_evaluated(Scheduler *s, int actor, int64_t version, int episode, double total, bool fault) {
    if (episode < 0 || episode >= s->plan.eval_episodes) return;
    for (int e = 0; e < s->open_count; e++) {
        OpenEvaluation *open = &s->open[e];
        if (open->result.version != version || !owes(&open->episodes[episode], actor)) continue;
        open->episodes[episode].state = JOB_DONE;
        open->result.returns[episode] = total;
        open->result.faults += fault;
        open->missing--;
        s->actors[actor].evaluating = false;
    }
}

// Among those present, and those free to evaluate if `for_evaluation`. NOBODY if there is none.
static int least_loaded(const Scheduler *s, bool for_evaluation) {
    int best = NOBODY;
    for (int i = 0; i < s->actor_limit; i++) {
        const ActorState *actor = &s->actors[i];
        if (!actor->present || (for_evaluation && actor->evaluating)) continue;
        if (best == NOBODY || actor->streams < s->actors[best].streams) best = i;
    }
    return best;
}

// Gives each waiting stream an actor. One stays where it is unless another actor has two fewer.
static void place_streams(Scheduler *s) {
    int lightest = least_loaded(s, false);
    for (int i = 0; lightest != NOBODY && i < s->plan.streams; i++) {
        StreamState *stream = &s->streams[i];
        const int owner = stream->job.actor;
        if (stream->job.state != JOB_WAITING) continue;
        if (owner != NOBODY && s->actors[owner].streams < s->actors[lightest].streams + 2) continue;
        if (owner != NOBODY) s->actors[owner].streams--;
        s->actors[lightest].streams++;
        *stream = (StreamState){.job.actor = lightest, .moved = true};
        lightest = least_loaded(s, false);
    }
}

static void start_round_if_due(Scheduler *s) {
    if (s->in_play || s->round == s->plan.rounds || s->consumed < plan_version(&s->plan, s->round) ||
        s->open_count >= EVALUATION_BACKLOG)
        return;
    s->in_play = true;
    s->waiting = s->missing = s->plan.streams;
    for (int i = 0; i < s->plan.streams; i++) s->streams[i].job.state = JOB_WAITING;
}

static bool next_play(Scheduler *s, Order *order) {
    start_round_if_due(s);
    if (s->waiting == 0) return false;
    place_streams(s);
    *order = (Order){.kind = ORDER_PLAY,
                     .actor = NOBODY,
                     .version = plan_version(&s->plan, s->round),
                     .round = s->round,
                     .streams = s->dealt};
    for (int i = 0; i < s->plan.streams; i++) {
        StreamState *stream = &s->streams[i];
        if (stream->job.state != JOB_WAITING || stream->job.actor == NOBODY) continue;
        if (order->actor == NOBODY) order->actor = stream->job.actor;
        if (order->actor != stream->job.actor) continue;
        s->dealt[order->stream_count++] = (Dealt){i, stream->moved};
        *stream = (StreamState){.job = {JOB_DEALT, order->actor}};
        s->waiting--;
    }
    return order->stream_count > 0;
}

static bool next_evaluation(Scheduler *s, Order *order) {
    OpenEvaluation *open = s->open;
    while (open < s->open + s->open_count && open->waiting == 0) open++;
    if (open == s->open + s->open_count) return false;
    const int actor = least_loaded(s, true);
    if (actor == NOBODY) return false;
    int episode = 0;
    while (open->episodes[episode].state != JOB_WAITING) episode++;
    open->episodes[episode] = (Job){JOB_DEALT, actor};
    open->waiting--;
    s->actors[actor].evaluating = true;
    *order =
        (Order){.kind = ORDER_EVALUATE, .actor = actor, .version = open->result.version, .episode = episode};
    return true;
}

bool scheduler_next(Scheduler *s, Order *order) {
    return next_play(s, order) || next_evaluation(s, order);
}

bool scheduler_take_evaluation(Scheduler *s, EvaluationResult *result) {
    if (s->open_count == 0 || s->open[0].missing > 0) return false;
    *result = s->open[0].result;
    memmove(s->open, s->open + 1, (size_t)--s->open_count * sizeof *s->open);
    return true;
}

bool scheduler_needs(const Scheduler *s, int64_t version) {
    for (int e = 0; e < s->open_count; e++)
        if (s->open[e].result.version == version) return true;
    return s->round < s->plan.rounds && version >= plan_version(&s->plan, s->round);
}

bool scheduler_finished(const Scheduler *s) {
    return s->consumed == s->plan.rounds && s->open_count == 0;
}

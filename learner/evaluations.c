#include "learner/evaluations.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// An episode is overdue after this long, and after so many times the longest so far. Each copy doubles that.
#define LEAST_SECONDS 10.0
#define TIMES_LONGEST 4

typedef struct {
    enum { EPISODE_WAITING, EPISODE_DEALT, EPISODE_DONE } state;
    int strikes;
    double dealt_at, allowance;
} Episode;

typedef struct {
    EvaluationResult result;
    Episode episodes[MAX_EVAL_EPISODES];
    int missing;
} Open;

typedef struct {
    bool busy;
    EvaluationJob job;
    double since;
} Player;

struct Evaluations {
    int episodes;
    Open open[MAX_OPEN_EVALUATIONS]; // oldest first
    int count;
    Player players[MAX_ACTORS];
    double longest;
};

Evaluations *evaluations_new(int episodes) {
    Evaluations *e = memory_new(1, sizeof *e);
    e->episodes = episodes;
    return e;
}

void evaluations_destroy(Evaluations **evaluations) {
    free(*evaluations);
    *evaluations = nullptr;
}

void evaluations_open(Evaluations *e, int64_t version) {
    e->open[e->count++] = (Open){.result.version = version, .missing = e->episodes};
}

int evaluations_count(const Evaluations *e) {
    return e->count;
}

// -1 if it is not open.
static int index_of(const Evaluations *e, int64_t version) {
    int i = e->count - 1;
    while (i >= 0 && e->open[i].result.version != version) i--;
    return i;
}

bool evaluations_need(const Evaluations *e, int64_t version) {
    return index_of(e, version) >= 0;
}

bool evaluations_due(const Evaluations *e, double now, EvaluationJob *job) {
    const double patience = fmax(LEAST_SECONDS, TIMES_LONGEST * e->longest);
    for (const Open *open = e->open; open < e->open + e->count; open++)
        for (int i = 0; i < e->episodes; i++) {
            const Episode *episode = &open->episodes[i];
            *job = (EvaluationJob){open->result.version, i};
            if (episode->state == EPISODE_WAITING ||
                (episode->state == EPISODE_DEALT && now > episode->dealt_at + episode->allowance * patience))
                return true;
        }
    return false;
}

bool evaluations_busy(const Evaluations *e, int actor) {
    return e->players[actor].busy;
}

void evaluations_deal(Evaluations *e, int actor, EvaluationJob job, double now) {
    Episode *episode = &e->open[index_of(e, job.version)].episodes[job.episode];
    episode->allowance = episode->state == EPISODE_DEALT ? 2 * episode->allowance : 1;
    episode->state = EPISODE_DEALT;
    episode->dealt_at = now;
    e->players[actor] = (Player){true, job, now};
}

// The actor's episode, unless it has none or another actor has finished it.
static Episode *unfinished(Evaluations *e, int actor) {
    const Player *player = &e->players[actor];
    const int index = player->busy ? index_of(e, player->job.version) : -1;
    Episode *episode = index < 0 ? nullptr : &e->open[index].episodes[player->job.episode];
    return episode && episode->state != EPISODE_DONE ? episode : nullptr;
}

void evaluations_leave(Evaluations *e, int actor) {
    Episode *episode = unfinished(e, actor);
    if (episode) episode->state = EPISODE_WAITING;
    e->players[actor].busy = false;
}

static void conclude(Evaluations *e, EvaluationJob job, double total, bool fault) {
    Open *open = e->open;
    while (open->result.version != job.version) open++;
    open->episodes[job.episode].state = EPISODE_DONE;
    open->result.returns[job.episode] = total;
    open->result.faults += fault;
    open->missing--;
}

void evaluations_finish(Evaluations *e, int actor, EvaluationJob job, double total, bool fault, double now) {
    Player *player = &e->players[actor];
    if (player->job.version != job.version || player->job.episode != job.episode) return;
    if (unfinished(e, actor)) {
        conclude(e, job, total, fault);
        e->longest = fmax(e->longest, now - player->since);
    }
    player->busy = false;
}

void evaluations_strike(Evaluations *e, int actor, double total) {
    Episode *episode = unfinished(e, actor);
    if (episode && ++episode->strikes == MAX_STRIKES) conclude(e, e->players[actor].job, total, true);
}

bool evaluations_take(Evaluations *e, EvaluationResult *result) {
    if (e->count == 0 || e->open[0].missing > 0) return false;
    *result = e->open[0].result;
    memmove(e->open, e->open + 1, (size_t)--e->count * sizeof *e->open);
    return true;
}

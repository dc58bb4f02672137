#include "learner/episodes.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    double steps, reward;
    double metrics[MAX_TASK_METRICS];
} Totals;

typedef struct {
    Totals totals;
    double weight;     // the sum of gamma^k over the states from which the next reward is reached
    bool may_be_short; // so its totals say nothing of the task's episodes
} OpenEpisode;

struct Episodes {
    const Description *task;
    int streams;
    double gamma;
    OpenEpisode *open; // by stream
    int64_t finished, faults, lost;

    // Since the last report.
    Totals ended;
    double ended_count, discounted, steps;
};

Episodes *episodes_new(const Description *task, const Plan *plan, double gamma) {
    Episodes *episodes = memory_new(1, sizeof *episodes);
    *episodes = (Episodes){.task = task,
                           .streams = plan->streams,
                           .gamma = gamma,
                           .open = memory_new((size_t)plan->streams, sizeof(OpenEpisode))};
    for (int s = 0; s < plan->streams; s++) episodes->open[s].may_be_short = plan_step_limit(plan, s, 0) > 0;
    return episodes;
}

void episodes_destroy(Episodes **episodes) {
    if (*episodes) free((*episodes)->open);
    free(*episodes);
    *episodes = nullptr;
}

// Each stream's row is its weight and its totals. The last row is the ended episodes' count and totals.
void episodes_keep(Episodes *e, State *state) {
    const size_t width = 3 + (size_t)e->task->metric_count;
    const size_t totals_size = (width - 1) * sizeof(double);
    double *rows = memory_new((size_t)e->streams + 1, width * sizeof(double));
    for (int s = 0; s <= e->streams; s++) {
        rows[(size_t)s * width] = s < e->streams ? e->open[s].weight : e->ended_count;
        memcpy(rows + (size_t)s * width + 1, s < e->streams ? &e->open[s].totals : &e->ended, totals_size);
    }
    state_keep(state, "episodes.totals", DTYPE_F64, rows, ((size_t)e->streams + 1) * width);
    for (int s = 0; s <= e->streams; s++) {
        *(s < e->streams ? &e->open[s].weight : &e->ended_count) = rows[(size_t)s * width];
        memcpy(s < e->streams ? &e->open[s].totals : &e->ended, rows + (size_t)s * width + 1, totals_size);
    }
    free(rows);
    state_keep_count(state, "episodes.finished", &e->finished, 0, INT64_MAX / 2);
    state_keep_count(state, "episodes.faults", &e->faults, 0, INT64_MAX / 2);
    state_keep_count(state, "episodes.lost", &e->lost, 0, INT64_MAX / 2);
    state_keep(state, "episodes.discounted", DTYPE_F64, &e->discounted, 1);
    state_keep(state, "episodes.steps", DTYPE_F64, &e->steps, 1);
}

// Summing each reward with its weight gives the sum, over states, of the discounted return from each.
static void follow(Episodes *e, OpenEpisode *open, const Fac__Piece *piece) {
    for (size_t t = 0; t < piece->n_rewards; t++) {
        open->weight = e->gamma * open->weight + 1;
        if (!open->may_be_short) e->discounted += open->weight * piece->rewards[t];
        open->totals.reward += piece->rewards[t];
    }
    if (!open->may_be_short) e->steps += (double)piece->n_rewards;
    open->totals.steps += (double)piece->n_rewards;
    for (size_t i = 0; i < piece->n_metrics; i++) open->totals.metrics[i] += piece->metrics[i];
    if (piece->end == FAC__PIECE__END__OPEN) return;

    e->faults += piece->end == FAC__PIECE__END__FAULT;
    e->lost += piece->end == FAC__PIECE__END__LOST;
    if (piece->end == FAC__PIECE__END__TERMINATED) open->weight = 0;
    const bool finished =
        piece->end == FAC__PIECE__END__TERMINATED || piece->end == FAC__PIECE__END__TRUNCATED;
    e->finished += finished;
    if (finished && !open->may_be_short) {
        e->ended_count++;
        e->ended.steps += open->totals.steps;
        e->ended.reward += open->totals.reward;
        for (size_t i = 0; i < piece->n_metrics; i++) e->ended.metrics[i] += open->totals.metrics[i];
    }
    open->totals = (Totals){0};
}

void episodes_add(Episodes *e, const Round *round) {
    for (int s = 0; s < round->streams; s++)
        for (size_t p = 0; p < round->segments[s]->n_pieces; p++)
            follow(e, &e->open[s], round->segments[s]->pieces[p]);
}

void episodes_report(Episodes *e, json_t *line) {
    json_object_update_new(line,
                           json_pack("{sI sI sI}", "episodes", (json_int_t)e->finished, "episodes_faulted",
                                     (json_int_t)e->faults, "episodes_lost", (json_int_t)e->lost));
    if (e->steps > 0) json_object_set_new(line, "value_real", json_real(e->discounted / e->steps));
    if (e->ended_count > 0) {
        const double count = e->ended_count;
        json_object_set_new(line, "train_return", json_real(e->ended.reward / count));
        json_object_set_new(line, "episode_steps", json_real(e->ended.steps / count));
        for (int i = 0; i < e->task->metric_count; i++) {
            char name[NAME_SIZE + 5];
            snprintf(name, sizeof name, "task/%s", e->task->metrics[i]);
            json_object_set_new(line, name, json_real(e->ended.metrics[i] / count));
        }
    }
    e->ended = (Totals){0};
    e->ended_count = e->discounted = e->steps = 0;
}

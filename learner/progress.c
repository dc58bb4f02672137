#include "learner/progress.h"

#include "common/system.h"

#include <math.h>

#define WAITING_TOO_MUCH 0.2
#define LATELY_SECONDS 10.0

Progress progress_new(const Plan *plan, double launched) {
    return (Progress){.total_frames = plan_frames(plan, plan->rounds),
                      .warmup_frames = plan_frames(plan, plan->warmup_rounds),
                      .eval_frames = -1,
                      .train_return = NAN,
                      .eval_return = NAN,
                      .streams = plan->streams,
                      .started = launched,
                      .advanced = launched,
                      .since = launched};
}

void progress_advance(Progress *p, const Plan *plan, int64_t version, double updating, double waiting) {
    const double fading = exp(-(updating + waiting) / LATELY_SECONDS);
    p->frames = plan_frames(plan, version);
    p->iterations = plan_iterations(plan, version);
    p->advanced = system_seconds();
    if (p->updating == 0) {
        p->since = p->advanced;
        p->since_frames = p->frames;
    }
    p->updating += updating;
    p->waiting += waiting;
    p->recent_updating = fading * p->recent_updating + updating;
    p->recent_waiting = fading * p->recent_waiting + waiting;
}

double progress_speed(const Progress *p) {
    return p->frames > p->since_frames ? (double)(p->frames - p->since_frames) / (system_seconds() - p->since)
                                       : 0;
}

double progress_waiting(const Progress *p, bool lately) {
    const double stalled = p->lag_rounds == 0 ? system_seconds() - p->advanced : 0;
    const double waiting = lately ? p->recent_waiting + stalled : p->waiting;
    return waiting > 0 ? waiting / (waiting + (lately ? p->recent_updating : p->updating)) : 0;
}

const char *progress_bottleneck(const Progress *p, bool lately) {
    if (lately && p->disk_behind) return "disk";
    return progress_waiting(p, lately) > WAITING_TOO_MUCH ? "actors" : "learner";
}

// json_real gives nullptr for NaN.
json_t *progress_to_json(const Progress *p) {
    return json_pack("{sI sI sI sf sf so? so? si si si sI sf ss sI}", "frames", (json_int_t)p->frames,
                     "total_frames", (json_int_t)p->total_frames, "iterations", (json_int_t)p->iterations,
                     "seconds", system_seconds() - p->started, "frames_per_second", progress_speed(p),
                     "eval_return", json_real(p->eval_return), "train_return", json_real(p->train_return),
                     "actors", p->actors, "late_actors", p->late_actors, "streams", p->streams, "lag_rounds",
                     (json_int_t)p->lag_rounds, "waiting", progress_waiting(p, true), "bottleneck",
                     progress_bottleneck(p, true), "checkpoint_frames", (json_int_t)p->checkpoint_frames);
}

#include "actor/check/repeats.h"

#include "common/random.h"

#include <stdlib.h>
#include <string.h>

enum { TRACED_FRAMES = 200, TRIES = 16 };

static uint64_t hash(uint64_t key, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return random_key(key, bits);
}

static uint64_t hash_frame(uint64_t key, const Probe *probe) {
    for (int i = 0; i < probe->environment->description.observation_size; i++)
        key = hash(key, probe->observation[i]);
    return hash(hash(key, probe->frame.reward), probe->frame.end);
}

// It starts with a reset, as it does after an episode's end.
static bool play_on(Probe *neighbour, bool open) {
    if (open && neighbour->frame.end == EPISODE_OPEN) return probe_step(neighbour);
    return probe_reset(neighbour, neighbour->episode);
}

Trace repeats_trace(Probe *probe, Episode episode, Probe *neighbour) {
    Trace trace = {.sound = probe_reset(probe, episode)};
    trace.start = trace.whole = hash_frame(0, probe);
    bool open = false;
    while (trace.sound && probe->frame.end == EPISODE_OPEN && probe->frames < TRACED_FRAMES) {
        if (neighbour) open = play_on(neighbour, open);
        trace.sound = probe_step(probe);
        trace.whole = hash_frame(trace.whole, probe);
    }
    return trace;
}

static bool repeats(Probe *probe, Episode episode, Trace first) {
    const Trace again = repeats_trace(probe, episode, nullptr);
    if (again.sound && again.start != first.start)
        probe_found(probe->report, FOUND_SEED_IGNORED, FAULT,
                    "the reset ignores its seed: the same seed gave two different first observations");
    else if (again.whole != first.whole)
        probe_found(
            probe->report, FOUND_NOT_REPEATABLE, probe->environment->description.repeatable ? FAULT : WARNING,
            "the same seed and actions gave two different episodes, so runs will not repeat bit for bit");
    return again.whole == first.whole;
}

// Whether other seeds, or else other actions, ever give another episode.
static bool matter(Probe *probe, const CheckPlan *plan, Trace first, bool seeds) {
    for (int i = 1; i <= TRIES; i++) {
        const Episode same = probe_episode(plan, 0);
        Episode other = probe_episode(plan, i);
        if (seeds) other.actions = same.actions;
        if (!seeds) other.reset = same.reset;
        if (repeats_trace(probe, other, nullptr).whole != first.whole) return true;
    }
    return false;
}

// An actor plays many environments in turns, in one process.
static void check_independence(Probe *probe, const TaskSpec *task, const CheckPlan *plan, Trace first) {
    Error error;
    Environment *environment = environment_new(task, &error);
    if (!environment) {
        probe_found(probe->report, FOUND_SHARED_STATE, FAULT, "a second environment cannot be made: %s",
                    error.message);
        return;
    }
    Probe *second = probe_new(environment, probe->report);
    probe->episode = probe_episode(plan, 1);
    if (!description_equal(&environment->description, &probe->environment->description))
        probe_found(probe->report, FOUND_SHARED_STATE, FAULT,
                    "a second environment describes itself differently");
    else if (first.sound && repeats_trace(second, probe_episode(plan, 0), probe).whole != first.whole)
        probe_found(
            probe->report, FOUND_SHARED_STATE, environment->description.repeatable ? FAULT : WARNING,
            "an episode changed when a second environment played it, in turns with the first: they share "
            "state, such as a global variable or random generator");
    free(second);
    environment_destroy(&environment);
}

void repeats_check(Probe *probe, const TaskSpec *task, const CheckPlan *plan, Trace first) {
    // Nothing can be learnt from a difference unless the episode is otherwise the same.
    first.sound = first.sound && repeats(probe, probe_episode(plan, 0), first);
    if (first.sound && !matter(probe, plan, first, true))
        probe_found(probe->report, FOUND_SEED_IGNORED, FAULT,
                    "the reset ignores its seed: %d seeds all gave the same episode", TRIES + 1);
    if (first.sound && !matter(probe, plan, first, false))
        probe_found(probe->report, FOUND_ACTIONS_IGNORED, WARNING,
                    "the actions changed nothing in an episode's first %d frames", TRACED_FRAMES);
    check_independence(probe, task, plan, first);
}

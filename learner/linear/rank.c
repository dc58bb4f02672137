#include "learner/linear/rank.h"

#include "common/numbers.h"
#include "common/system.h"
#include "learner/linear/sampler.h"

#include <stdatomic.h>

enum { MOST_STATES = 100, MOST_ACTIONS = 30, MOST_FEATURES = 10, BATCH = 256 };
enum { MOST_THREADS = 64 }; // OpenBLAS has buffers for so many callers

typedef struct {
    const Race *race;
    Saddle saddle;
    Heat *heats;
    atomic_int_fast64_t next; // the first MDP that no thread has taken
} Track;

// A batch is drawn ahead of its updates, so that its cache misses overlap.
[[gnu::always_inline]] static inline void run_steps(const Track *track, const Sampler *sampler,
                                                    const double *solution, Heat *heat) {
    const Race race = *track->race;
    const Saddle saddle = track->saddle;
    const Mdp *mdp = sampler->mdp;
    const int n = mdp->features;
    Lanes theta[MOST_FEATURES] = {0};
    Lanes nu[MOST_FEATURES] = {0};
    Lanes total = {0};
    for (int64_t first = 0; first <= race.steps; first += BATCH) {
        const int count = (int)min_of(BATCH, race.steps + 1 - first);
        Transition batch[BATCH];
        for (int k = 0; k < count; k++)
            batch[k] = draw_transition(mdp, sampler_draw(sampler, first + k), false);
        for (int k = 0; k < count; k++) {
            Lanes square = {0};
            for (int i = 0; i < n; i++) square += (theta[i] - solution[i]) * (theta[i] - solution[i]);
            total += (Lanes){sqrt(square[0]), sqrt(square[1]), sqrt(square[2]), sqrt(square[3])};
            saddle_step(&saddle, theta, nu, n, &batch[k], schedule_at(&race.alpha, first + k),
                        schedule_at(&race.sigma, first + k));
        }
    }
    for (int lane = 0; lane < SADDLE_LANES; lane++)
        heat->index[lane] = isnan(total[lane]) ? INFINITY : total[lane] / 1000;
}

// The same operations in the same order, and so the same bits.
[[gnu::target("avx2")]] static void run_steps_avx2(const Track *track, const Sampler *sampler,
                                                   const double *solution, Heat *heat) {
    run_steps(track, sampler, solution, heat);
}

static void run_heat(const Track *track, int64_t number) {
    const uint64_t key = random_key(random_root(track->race->seed, RANDOM_MDP_SIZES), (uint64_t)number);
    Heat *heat = &track->heats[number];
    heat->seed = (int64_t)(random_key(key, 0) >> 16);
    heat->states = 3 + random_below(random_key(key, 1), MOST_STATES - 2);
    heat->actions = 2 + random_below(random_key(key, 2), MOST_ACTIONS - 1);
    // It cannot fail: the sizes are within the limits, and every state leads to every other.
    Mdp *mdp =
        mdp_random(heat->seed, heat->states, heat->actions, mdp_usual_features(heat->states), &(Error){0});

    Moments *moments = moments_new(mdp->features);
    double solution[MOST_FEATURES];
    mdp_add_moments(mdp, mdp->target, mdp->phi, mdp->features, moments);
    moments_fixed_point(moments, nullptr, 0, 0, solution);
    moments_destroy(&moments);

    Sampler sampler = sampler_new(mdp, heat->seed);
    if (__builtin_cpu_supports("avx2"))
        run_steps_avx2(track, &sampler, solution, heat);
    else
        run_steps(track, &sampler, solution, heat);
    sampler_clear(&sampler);
    mdp_destroy(&mdp);
}

static void *run_heats(void *context) {
    Track *track = context;
    for (int64_t number = track->next++; number < track->race->mdps; number = track->next++)
        run_heat(track, number);
    return nullptr;
}

void race_run(const Race *race, Heat *heats) {
    Track track = {.race = race, .heats = heats};
    for (int lane = 0; lane < race->method_count; lane++)
        saddle_set(&track.saddle, lane, race->methods[lane], 0, 1);
    const int others = (int)min_of(min_of(race->threads, MOST_THREADS), race->mdps) - 1;
    pthread_t threads[MOST_THREADS];
    // If a thread cannot start, the rest do its share.
    int started = 0;
    while (started < others && system_start_thread(&threads[started], run_heats, &track, &(Error){0}))
        started++;
    run_heats(&track);
    for (int i = 0; i < started; i++) pthread_join(threads[i], nullptr);
}

int heat_place(const Heat *heat, int method_count, int method) {
    int ahead = 0;
    for (int other = 0; other < method_count; other++)
        ahead += heat->index[other] < heat->index[method] ||
                 (heat->index[other] == heat->index[method] && other < method);
    return ahead;
}

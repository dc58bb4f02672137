#include "learner/linear/control.h"

#include "learner/linear/algebra.h"
#include "learner/linear/output.h"
#include "learner/linear/softmax_actor.h"

#include <stdlib.h>

enum { VALUE, GRADIENT_NORM, BIAS_NORM, TRACKING_ERROR, MEASURES };

typedef struct {
    const Mdp *mdp;
    const Control *control;
    SoftmaxActor *actor;
    Evaluator *critic;
    Sampler sampler;
    Moments *moments;
    double *now, *next, *fixed_point; // of the critic's size
    double *gradient, *true_gradient; // of the actor's
} Loop;

// Algorithm 2 learns Q. The GTDs learn V, as in Appendix C, and so need importance ratios.
static bool learns_action_values(const Control *control) {
    return control->critic.method->kind == METHOD_TARGET;
}

static int neighbour_count(const Loop *loop) {
    return loop->control->spread > 0 ? 2 * loop->actor->size : 1;
}

// Moves the actor to a neighbour: one logit up or down by the spread. Returns that logit as it was.
static double visit_neighbour(Loop *loop, int neighbour) {
    double *logit = &loop->actor->logits[neighbour / 2];
    const double before = *logit;
    if (loop->control->spread == 0) return before;
    *logit += neighbour % 2 ? loop->control->spread : -loop->control->spread;
    softmax_actor_refresh(loop->actor);
    return before;
}

static void leave_neighbour(Loop *loop, int neighbour, double before) {
    loop->actor->logits[neighbour / 2] = before;
    if (loop->control->spread > 0) softmax_actor_refresh(loop->actor);
}

// Lines 3 to 6.
static void step(Loop *loop, int64_t k) {
    const Mdp *mdp = loop->mdp;
    const Control *control = loop->control;
    SoftmaxActor *actor = loop->actor;
    const Draw draw = sampler_draw(&loop->sampler, k);

    const int neighbour = random_below(random_key(~loop->sampler.key, (uint64_t)k), neighbour_count(loop));
    const double before = visit_neighbour(loop, neighbour);
    double ratio = 1;
    if (learns_action_values(control)) {
        softmax_actor_phi(actor, draw.state, draw.pair % mdp->actions, loop->now);
    } else {
        softmax_actor_psi(actor, draw.state, loop->now);
        ratio = actor->policy[draw.pair] / mdp->behaviour[draw.pair];
    }
    softmax_actor_psi(actor, draw.next, loop->next);
    const Transition transition = transition_of(loop->now, loop->next, draw.reward, mdp->gamma, ratio, true);
    evaluator_step(loop->critic, &transition);
    leave_neighbour(loop, neighbour, before);

    softmax_actor_gradient(actor, draw.state, evaluator_weights(loop->critic), control->second_term,
                           loop->gradient);
    vector_add(actor->logits, control->kappa * schedule_at(&control->critic.beta, k), loop->gradient,
               actor->size);
    softmax_actor_refresh(actor);
}

static void add_exact_moments(Loop *loop, double *psi) {
    const Mdp *mdp = loop->mdp;
    const int size = loop->actor->map.size;
    for (int s = 0; s < mdp->states; s++) softmax_actor_psi(loop->actor, s, psi + (ptrdiff_t)s * size);
    if (!learns_action_values(loop->control)) {
        mdp_add_moments(mdp, loop->actor->policy, psi, size, loop->moments);
        return;
    }
    for (int s = 0; s < mdp->states; s++)
        for (int a = 0; a < mdp->actions; a++) {
            const ptrdiff_t row = mdp_row(mdp, s, a);
            const double reward = vector_dot(mdp->transitions + row, mdp->rewards + row, mdp->states);
            softmax_actor_phi(loop->actor, s, a, loop->now);
            vector_mix(loop->next, mdp->transitions + row, psi, mdp->states, size);
            moments_add(loop->moments, &(Transition){loop->now, loop->next, reward, mdp->gamma, 1},
                        mdp->distribution[s] * mdp->behaviour[s * mdp->actions + a]);
        }
}

// w*(θ): where the critic would end if the actor stood still.
static void find_fixed_point(Loop *loop) {
    const Tuning *critic = &loop->control->critic;
    double *psi = vector_new((size_t)loop->mdp->states * (size_t)loop->actor->map.size);
    moments_clear(loop->moments);
    for (int neighbour = 0; neighbour < neighbour_count(loop); neighbour++) {
        const double before = visit_neighbour(loop, neighbour);
        add_exact_moments(loop, psi);
        leave_neighbour(loop, neighbour, before);
    }
    moments_fixed_point(loop->moments, critic->method, schedule_limit(&critic->sigma), critic->ridge,
                        loop->fixed_point);
    free(psi);
}

// The two sides of Theorems 1 and 2.
static void measure(Loop *loop, double measures[MEASURES]) {
    SoftmaxActor *actor = loop->actor;
    find_fixed_point(loop);
    measures[VALUE] = softmax_actor_truth(actor, loop->true_gradient);
    measures[GRADIENT_NORM] = vector_norm(loop->true_gradient, actor->size);
    softmax_actor_gradient(actor, EVERY_STATE, loop->fixed_point, loop->control->second_term, loop->gradient);
    measures[BIAS_NORM] = vector_distance(loop->true_gradient, loop->gradient, actor->size);
    measures[TRACKING_ERROR] =
        pow(vector_distance(evaluator_weights(loop->critic), loop->fixed_point, actor->map.size), 2);
}

static json_t *make_report(Loop *loop, const double measures[MEASURES]) {
    SoftmaxActor *actor = loop->actor;
    const int shape[] = {loop->mdp->observation_count, loop->mdp->actions, 0};
    const double *xi = evaluator_weights(loop->critic);
    softmax_actor_gradient(actor, EVERY_STATE, xi, loop->control->second_term, loop->gradient);
    return json_pack("{so so so so so so so so so so sI}", "value", json_of_number(measures[VALUE]),
                     "gradient_norm", json_of_number(measures[GRADIENT_NORM]), "bias_norm",
                     json_of_number(measures[BIAS_NORM]), "tracking_error",
                     json_of_number(measures[TRACKING_ERROR]), "policy", json_of_array(actor->choices, shape),
                     "logits", json_of_array(actor->logits, shape), "gradient",
                     json_of_array(loop->true_gradient, shape), "critic_gradient",
                     json_of_array(loop->gradient, shape), "xi", json_of_vector(xi, actor->map.size),
                     "fixed_point", json_of_vector(loop->fixed_point, actor->map.size), "projections",
                     (json_int_t)evaluator_projections(loop->critic));
}

// Whether it gives some state a value far beyond anything that the rewards could explain.
static bool critic_ran_away(Loop *loop) {
    const double *xi = evaluator_weights(loop->critic);
    double largest = 0;
    for (int s = 0; s < loop->mdp->states; s++) {
        softmax_actor_psi(loop->actor, s, loop->now);
        largest = fmax(largest, fabs(vector_dot(loop->now, xi, loop->actor->map.size)));
    }
    return largest > 100 * mdp_value_bound(loop->mdp);
}

static bool run_loop(Loop *loop, const Trial *trial, json_t **report, Error *error) {
    const char *label = trial->label ? trial->label : loop->control->critic.method->name;
    double measures[MEASURES] = {0};
    curve_header(trial->curves, "value,gradient_norm,bias_norm,tracking_error");
    for (int64_t point = 0, k = 0; point <= trial->points; point++) {
        for (const int64_t end = curve_step(point, trial->points, trial->steps); k < end; k++) step(loop, k);
        if (!evaluator_check(loop->critic, error)) return false;
        if (trial->curves || point == trial->points) measure(loop, measures);
        curve_row(trial->curves, label, trial->seed, k, measures, MEASURES);
    }
    if (critic_ran_away(loop)) return evaluator_blame(loop->critic, error);
    *report = make_report(loop, measures);
    return true;
}

// A softmax policy takes every action.
static bool check_coverage(const Mdp *mdp, Error *error) {
    const size_t pairs = (size_t)mdp->states * (size_t)mdp->actions;
    double *ones = vector_new(pairs);
    for (size_t i = 0; i < pairs; i++) ones[i] = 1;
    const bool ok = mdp_check_coverage(mdp, ones, error);
    free(ones);
    return ok;
}

bool control_run(const Mdp *mdp, const Control *control, const Trial *trial, json_t **report, Error *error) {
    SoftmaxActor *actor = check_coverage(mdp, error) ? softmax_actor_new(mdp, control->map, error) : nullptr;
    if (!actor) return false;
    const int size = actor->map.size;
    double *buffer = vector_new(3 * (size_t)size + 2 * (size_t)actor->size);
    Loop loop = {
        .mdp = mdp,
        .control = control,
        .actor = actor,
        .critic = evaluator_new(&control->critic, size, control->map == MAP_EXACT ? &(double){1} : nullptr),
        .sampler = sampler_new(mdp, trial->seed),
        .moments = moments_new(size),
        .now = buffer};
    loop.next = loop.now + size;
    loop.fixed_point = loop.next + size;
    loop.gradient = loop.fixed_point + size;
    loop.true_gradient = loop.gradient + actor->size;
    const bool ok = run_loop(&loop, trial, report, error);
    free(buffer);
    moments_destroy(&loop.moments);
    sampler_clear(&loop.sampler);
    evaluator_destroy(&loop.critic);
    softmax_actor_destroy(&actor);
    return ok;
}

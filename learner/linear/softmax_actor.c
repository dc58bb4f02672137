#include "learner/linear/softmax_actor.h"

#include "learner/linear/algebra.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void set_policy(SoftmaxActor *actor) {
    const Mdp *mdp = actor->mdp;
    const int n = mdp->actions;
    for (int first = 0; first < actor->size; first += n) {
        const double *logits = actor->logits + first;
        double *choices = actor->choices + first;
        double largest = logits[0];
        for (int a = 1; a < n; a++) largest = logits[a] > largest ? logits[a] : largest;
        double sum = 0;
        for (int a = 0; a < n; a++) sum += choices[a] = exp(logits[a] - largest);
        for (int a = 0; a < n; a++) choices[a] /= sum;
    }
    for (int s = 0; s < mdp->states; s++)
        for (int a = 0; a < n; a++) actor->policy[s * n + a] = actor->choices[mdp->observations[s] * n + a];
}

SoftmaxActor *softmax_actor_new(const Mdp *mdp, MapKind kind, Error *error) {
    const size_t actions = (size_t)mdp->actions;
    SoftmaxActor *actor = memory_new(1, sizeof *actor);
    actor->mdp = mdp;
    actor->size = mdp->observation_count * mdp->actions;
    actor->logits = memory_copy(mdp->logits, sizeof(double) * (size_t)actor->size);
    actor->choices = vector_new((size_t)actor->size);
    actor->policy = vector_new((size_t)mdp->states * actions);
    actor->picks = vector_new(actions * actions);
    actor->features = vector_new(MAX_MAP_FEATURES);
    for (size_t a = 0; a < actions; a++) actor->picks[a * actions + a] = 1;
    set_policy(actor);
    if (!feature_map_init(&actor->map, kind, mdp, actor->policy, error)) softmax_actor_destroy(&actor);
    return actor;
}

void softmax_actor_destroy(SoftmaxActor **actor) {
    SoftmaxActor *a = *actor;
    if (!a) return;
    feature_map_clear(&a->map);
    void *parts[] = {a->logits, a->choices, a->policy, a->picks, a->features, a};
    for (int i = 0; i < COUNT(parts); i++) free(parts[i]);
    *actor = nullptr;
}

void softmax_actor_refresh(SoftmaxActor *actor) {
    set_policy(actor);
    feature_map_refresh(&actor->map);
}

void softmax_actor_phi(const SoftmaxActor *actor, int state, int action, double *out) {
    feature_map_mix(&actor->map, state, actor->picks + (ptrdiff_t)action * actor->mdp->actions, out);
}

void softmax_actor_psi(const SoftmaxActor *actor, int state, double *out) {
    feature_map_mix(&actor->map, state, actor->policy + (ptrdiff_t)state * actor->mdp->actions, out);
}

// Turns derivatives by the probabilities into derivatives by the logits.
static void through_softmax(const SoftmaxActor *actor, double *slopes) {
    const int n = actor->mdp->actions;
    for (int first = 0; first < actor->size; first += n) {
        const double mean = vector_dot(slopes + first, actor->choices + first, n);
        for (int i = first; i < first + n; i++) slopes[i] = actor->choices[i] * (slopes[i] - mean);
    }
}

static void add_slopes(SoftmaxActor *actor, int state, double weight, const double *xi, double second_term,
                       double *slopes) {
    const Mdp *mdp = actor->mdp;
    for (int a = 0; a < mdp->actions; a++) {
        softmax_actor_phi(actor, state, a, actor->features);
        slopes[mdp->observations[state] * mdp->actions + a] +=
            weight * vector_dot(actor->features, xi, actor->map.size);
    }
    feature_map_add_slopes(&actor->map, state, actor->policy + (ptrdiff_t)state * mdp->actions, xi,
                           weight * second_term, slopes);
}

void softmax_actor_gradient(SoftmaxActor *actor, int state, const double *xi, double second_term,
                            double *out) {
    memset(out, 0, sizeof *out * (size_t)actor->size);
    if (state != EVERY_STATE) add_slopes(actor, state, 1, xi, second_term, out);
    for (int s = 0; state == EVERY_STATE && s < actor->mdp->states; s++)
        add_slopes(actor, s, actor->mdp->distribution[s], xi, second_term, out);
    through_softmax(actor, out);
}

double softmax_actor_truth(const SoftmaxActor *actor, double *gradient) {
    const Mdp *mdp = actor->mdp;
    Values values = values_new(mdp);
    values_solve(&values, mdp, actor->policy);
    double emphasis[MAX_STATES];
    vector_mix(emphasis, mdp->distribution, values.visits, mdp->states, mdp->states);
    memset(gradient, 0, sizeof *gradient * (size_t)actor->size);
    for (ptrdiff_t s = 0; s < mdp->states; s++)
        vector_add(gradient + (ptrdiff_t)mdp->observations[s] * mdp->actions, emphasis[s],
                   values.action + s * mdp->actions, mdp->actions);
    through_softmax(actor, gradient);
    const double value = vector_dot(mdp->distribution, values.state, mdp->states);
    values_clear(&values);
    return value;
}

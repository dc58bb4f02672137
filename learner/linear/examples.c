// The MDPs that need no file.
#include "common/random.h"
#include "learner/linear/mdp.h"

static void draw_between(uint64_t key, double low, double high, double *out, int count) {
    for (int i = 0; i < count; i++)
        out[i] = low + (high - low) * random_uniform(random_key(key, (uint64_t)i));
}

static void draw_probabilities(uint64_t key, double *out, int rows, int columns) {
    draw_between(key, 0, 1, out, rows * columns);
    for (int row = 0; row < rows; row++, out += columns) {
        double sum = 0;
        for (int i = 0; i < columns; i++) sum += out[i];
        const double scale = 1 / sum;
        for (int i = 0; i < columns; i++) out[i] *= scale;
    }
}

static Mdp *settled(Mdp *mdp, Error *error) {
    if (!mdp_settle(mdp, error)) mdp_destroy(&mdp);
    return mdp;
}

// Section VIII of the GTD paper. It does not say how probabilities are drawn: here uniformly, then
// normalised.
Mdp *mdp_random(int64_t seed, int states, int actions, int features, Error *error) {
    Mdp *mdp = mdp_new(states, actions, features, 0.9, error);
    if (!mdp) return nullptr;
    const uint64_t key = random_root(seed, RANDOM_MDP);
    const int entries = states * actions * states;
    draw_probabilities(random_key(key, 0), mdp->transitions, states * actions, states);
    draw_probabilities(random_key(key, 1), mdp->behaviour, states, actions);
    draw_probabilities(random_key(key, 2), mdp->target, states, actions);
    draw_between(random_key(key, 3), -1, 1, mdp->phi, states * features);
    draw_between(random_key(key, 4), -1, 1, mdp->rewards, entries);
    for (int i = 0; i < entries; i++) mdp->rewards[i] *= fabs(mdp->rewards[i]) > 0.2;
    return settled(mdp, error);
}

// Action 0 leads to one of six outer states and action 1 to the hub. The target always goes to the hub. No
// step is rewarded, so every value is 0.
Mdp *mdp_baird(Error *error) {
    enum { HUB = 6, STATES, FEATURES };
    Mdp *mdp = mdp_new(STATES, 2, FEATURES, 0.99, error);
    for (ptrdiff_t s = 0; s < STATES; s++) {
        for (int outer = 0; outer < HUB; outer++)
            mdp->transitions[mdp_row(mdp, (int)s, 0) + outer] = 1.0 / HUB;
        mdp->transitions[mdp_row(mdp, (int)s, 1) + HUB] = 1;
        mdp->behaviour[2 * s] = 6.0 / 7;
        mdp->behaviour[2 * s + 1] = 1.0 / 7;
        mdp->target[2 * s + 1] = 1;
        mdp->phi[s * FEATURES + s] = s == HUB ? 1 : 2;
        mdp->phi[s * FEATURES + FEATURES - 1] = s == HUB ? 2 : 1;
    }
    for (int i = 0; i < FEATURES; i++) mdp->start[i] = i == HUB ? 10 : 1;
    return settled(mdp, error);
}

// From state 0, action 0 leads to state 1 and action 1 to state 2, and both lead back. The actor cannot tell
// those two apart. State 1 pays best, for action 0, but the behaviour policy mostly visits state 2, which
// pays for action 1.
Mdp *mdp_aliased(Error *error) {
    const double rewards[3][2] = {{1, 1}, {3, 1}, {1, 2}};
    Mdp *mdp = mdp_new(3, 2, 3, 0.9, error);
    for (int s = 0; s < 3; s++) {
        mdp->phi[s * 3 + s] = 1;
        for (int a = 0; a < 2; a++) {
            const ptrdiff_t next = mdp_row(mdp, s, a) + (s == 0 ? 1 + a : 0);
            mdp->transitions[next] = 1;
            mdp->rewards[next] = rewards[s][a];
            mdp->behaviour[s * 2 + a] = a == 0 ? 0.25 : 0.75;
            mdp->target[s * 2 + a] = a == 0;
        }
    }
    mdp->observations[2] = 1;
    mdp->observation_count = 2;
    return settled(mdp, error);
}

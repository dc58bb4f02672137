#include "learner/linear/feature_map.h"

#include "learner/linear/algebra.h"

#include <inttypes.h>
#include <stdlib.h>

bool feature_map_init(FeatureMap *map, MapKind kind, const Mdp *mdp, const double *policy, Error *error) {
    *map = (FeatureMap){.kind = kind, .mdp = mdp, .size = 1, .policy = policy};
    if (kind == MAP_EXACT) {
        map->values = values_new(mdp);
    } else {
        map->code_size = 1 + mdp->observation_count * (mdp->actions - 1);
        const int64_t size = (int64_t)mdp->features * mdp->actions * map->code_size;
        if (size > MAX_MAP_FEATURES)
            return refuse(error,
                          "the local map would have %" PRId64
                          " features, and the limit is %d: it has features "
                          "x actions x (1 + observations x (actions - 1))",
                          size, MAX_MAP_FEATURES);
        map->size = (int)size;
        map->origin = memory_copy(policy, sizeof *policy * (size_t)mdp->states * (size_t)mdp->actions);
        map->code = vector_new((size_t)map->code_size);
        map->code[0] = 1;
    }
    feature_map_refresh(map);
    return true;
}

void feature_map_clear(FeatureMap *map) {
    values_clear(&map->values);
    free(map->origin);
    free(map->code);
}

void feature_map_refresh(FeatureMap *map) {
    const Mdp *mdp = map->mdp;
    if (map->kind == MAP_EXACT) values_solve(&map->values, mdp, map->policy);
    for (int s = 0; map->kind == MAP_LOCAL && s < mdp->states; s++)
        for (int a = 0; a + 1 < mdp->actions; a++)
            map->code[1 + mdp->observations[s] * (mdp->actions - 1) + a] =
                map->policy[s * mdp->actions + a] - map->origin[s * mdp->actions + a];
}

void feature_map_mix(const FeatureMap *map, int state, const double *weights, double *out) {
    const Mdp *mdp = map->mdp;
    if (map->kind == MAP_EXACT) {
        out[0] = vector_dot(weights, map->values.action + (ptrdiff_t)state * mdp->actions, mdp->actions);
        return;
    }
    for (int i = 0; i < mdp->features; i++)
        for (int a = 0; a < mdp->actions; a++) {
            const double factor = mdp->phi[state * mdp->features + i] * weights[a];
            for (int j = 0; j < map->code_size; j++) *out++ = factor * map->code[j];
        }
}

// Changing π(b|x) changes V(x) at the rate Q(x, b), and that reaches Q(state, a) by the discounted visits to
// x.
static void add_exact_slopes(const FeatureMap *map, int state, const double *weights, double scale,
                             double *slopes) {
    const Mdp *mdp = map->mdp;
    const int n = mdp->states;
    double next[MAX_STATES];
    double visits[MAX_STATES];
    vector_mix(next, weights, mdp->transitions + mdp_row(mdp, state, 0), mdp->actions, n);
    vector_mix(visits, next, map->values.visits, n, n);
    for (ptrdiff_t x = 0; x < n; x++)
        vector_add(slopes + (ptrdiff_t)mdp->observations[x] * mdp->actions, scale * mdp->gamma * visits[x],
                   map->values.action + x * mdp->actions, mdp->actions);
}

void feature_map_add_slopes(const FeatureMap *map, int state, const double *weights, const double *xi,
                            double scale, double *slopes) {
    const Mdp *mdp = map->mdp;
    if (map->kind == MAP_EXACT) {
        add_exact_slopes(map, state, weights, scale * xi[0], slopes);
        return;
    }
    const int free_actions = mdp->actions - 1;
    for (int i = 0; i < mdp->features; i++)
        for (int a = 0; a < mdp->actions; a++, xi += map->code_size) {
            const double factor = scale * mdp->phi[state * mdp->features + i] * weights[a];
            for (ptrdiff_t o = 0; o < mdp->observation_count; o++)
                vector_add(slopes + o * mdp->actions, factor, xi + 1 + o * free_actions, free_actions);
        }
}

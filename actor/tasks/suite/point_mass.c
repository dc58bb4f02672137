#include "actor/tasks/suite/parts.h"

enum { MASS, TARGET };

static const SuiteDomain point_mass = {
    .model = "point_mass.xml",
    .time_limit = 20,
    .names = {[MASS] = {mjOBJ_GEOM, "pointmass"}, [TARGET] = {mjOBJ_GEOM, "target"}},
};

static const SuiteShape shape = {2, {{"position", 2}, {"velocity", 2}}};

static double reward(const Suite *suite) {
    const double radius = *geom_size(suite, TARGET);
    return gentleness(suite) * tolerance(mju_dist3(geom_position(suite, MASS), geom_position(suite, TARGET)),
                                         (Tolerance){.high = radius, .margin = radius, .at_margin = 0.1});
}

const Task point_mass_easy =
    SUITE_TASK("point_mass-easy", &point_mass, &shape, draw_pose, observe_state, reward, 0);

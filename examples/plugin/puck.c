// A plug-in for fac: push a puck to a goal on an icy table, against a draught that the policy cannot see.
//
//     cc -O2 -shared -fPIC -I include examples/plugin/puck.c -o puck.so
//     fac train ./puck.so --frames 50k task.draught=0.3

#include <fac/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PERIOD 0.05 // seconds
#define EDGE 1.0    // metres from the table's centre
#define NEAR 0.1    // metres from the goal, where the reward is a half
#define DRAG 0.5    // per second
enum { EPISODE_STEPS = 100 };

typedef struct {
    double position[2], velocity[2], goal[2], draught[2];
    double strongest_draught;
    int steps;
} Puck;

static const FacObservation observations[] = {
    {"position", 2, false}, {"velocity", 2, false}, {"to_goal", 2, false}, {"draught", 2, true}};
static const FacAction actions[] = {{"push_x", -2, 2}, {"push_y", -2, 2}};

enum { SECONDS_NEAR, FELL, METRIC_COUNT };
static const char *const metrics[METRIC_COUNT] = {"seconds_near", "fell"};

static bool read_option(const FacOption *option, double *draught, FacError *error) {
    char *end = NULL;
    *draught = strtod(option->value, &end);
    if (strcmp(option->key, "draught") == 0 && end != option->value && !*end && *draught >= 0 &&
        *draught <= 1)
        return true;
    snprintf(error->message, sizeof error->message, "the only option is task.draught, from 0 to 1");
    return false;
}

static void *create(const FacOption *options, int option_count, FacDescription *description,
                    FacError *error) {
    double draught = 0.2;
    for (int i = 0; i < option_count; i++)
        if (!read_option(&options[i], &draught, error)) return NULL;
    *description = (FacDescription){.observations = observations,
                                    .observation_count = sizeof observations / sizeof *observations,
                                    .actions = actions,
                                    .action_count = sizeof actions / sizeof *actions,
                                    .metrics = metrics,
                                    .metric_count = METRIC_COUNT,
                                    .control_period = PERIOD,
                                    .repeatable = true};
    Puck *puck = calloc(1, sizeof *puck);
    if (puck) puck->strongest_draught = draught;
    return puck;
}

static void observe(const Puck *puck, double *observation) {
    for (int axis = 0; axis < 2; axis++) {
        observation[axis] = puck->position[axis];
        observation[2 + axis] = puck->velocity[axis];
        observation[4 + axis] = puck->goal[axis] - puck->position[axis];
        observation[6 + axis] = puck->draught[axis];
    }
}

// From -limit to limit. All of an episode's chance comes from its seed, which is what makes it repeatable.
static double draw(uint64_t *state, double limit) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    for (int round = 0; round < 2; round++) bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
    return limit * ((double)(bits >> 11) * 0x1p-52 - 1);
}

static bool reset(void *environment, const FacReset *from, double *observation, FacError *error) {
    (void)error;
    Puck *puck = environment;
    uint64_t random = from->seed;
    for (int axis = 0; axis < 2; axis++) {
        puck->position[axis] = draw(&random, 0.6 * EDGE);
        puck->velocity[axis] = 0;
        puck->goal[axis] = draw(&random, 0.6 * EDGE);
        puck->draught[axis] = draw(&random, puck->strongest_draught);
    }
    puck->steps = 0;
    observe(puck, observation);
    return true;
}

static bool step(void *environment, const double *action, FacFrame *frame, FacError *error) {
    (void)error;
    Puck *puck = environment;
    double squared_distance = 0;
    for (int axis = 0; axis < 2; axis++) {
        puck->velocity[axis] += PERIOD * (action[axis] + puck->draught[axis] - DRAG * puck->velocity[axis]);
        puck->position[axis] += PERIOD * puck->velocity[axis];
        const double gap = puck->goal[axis] - puck->position[axis];
        squared_distance += gap * gap;
        if (puck->position[axis] < -EDGE || puck->position[axis] > EDGE) frame->terminated = true;
    }
    observe(puck, frame->observation);
    frame->reward = 1 / (1 + squared_distance / (NEAR * NEAR));
    frame->truncated = ++puck->steps == EPISODE_STEPS;
    frame->metrics[SECONDS_NEAR] = squared_distance < NEAR * NEAR ? PERIOD : 0;
    frame->metrics[FELL] = frame->terminated;
    return true;
}

const FacPlugin fac_plugin = {
    .version = FAC_PLUGIN_VERSION, .create = create, .reset = reset, .step = step, .destroy = free};

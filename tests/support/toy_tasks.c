#include "tests/support/toy_tasks.h"

#include "common/memory.h"
#include "common/random.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    Environment environment;
    bool matching;
    double length, terminal, faults, repeatable, sleep;
    double flaw;
    uint64_t seed, resets;
    bool evaluation;
    int frame;
} Toy;

static thread_local uint64_t latest_seed; // of any toy

static double draw(const Toy *toy, uint64_t which) {
    return random_uniform(random_key(random_key(toy->seed, (uint64_t)toy->frame), which));
}

static double goal(const Toy *toy) {
    return TOY_LOW + (TOY_HIGH - TOY_LOW) * draw(toy, 0);
}

static void observe(const Toy *toy, double *out) {
    if (toy->matching) {
        *out++ = 7;
        *out++ = 1e6 + 100 * goal(toy);
    }
    *out = draw(toy, 1) < toy->faults ? (double)NAN : toy->frame;
    const char *crash = getenv("TOY_CRASH");
    if (crash && isnan(*out) && strcmp(crash, "exit") == 0) exit(0);
    if (crash && isnan(*out)) raise(SIGSEGV);
}

static bool reset(Environment *environment, const Reset *from, double *observation, Error *) {
    Toy *toy = (Toy *)environment;
    if (toy->sleep > 0 && !from->evaluation && from->frames == 0) usleep((useconds_t)(toy->sleep * 1e6));
    toy->seed = latest_seed = from->seed;
    toy->resets++;
    if (toy->flaw == FLAW_FIXED_SEED) toy->seed = 0;
    if (toy->flaw == FLAW_OWN_SEED) toy->seed = toy->resets;
    toy->evaluation = from->evaluation;
    toy->frame = 0;
    observe(toy, observation);
    return true;
}

static bool spoil(Toy *toy, Frame *frame, Error *error) {
    if (toy->flaw == FLAW_DRIFT) frame->reward += (double)toy->resets;
    if (toy->flaw == FLAW_SHARED) toy->seed = latest_seed;
    if (toy->flaw == FLAW_REWARD && toy->frame == 3) frame->reward = -INFINITY;
    if (toy->flaw == FLAW_FALLS && draw(toy, 2) < 0.2) frame->end = EPISODE_TERMINATED;
    return toy->flaw != FLAW_ERROR || toy->frame < 3 || fail(error, "the caf\xe9 is shut");
}

static bool step(Environment *environment, const double *action, Frame *frame, Error *error) {
    Toy *toy = (Toy *)environment;
    for (int i = 0; i < 2; i++)
        if (action[i] < TOY_LOW - 1e-9 || action[i] > TOY_HIGH + 1e-9)
            return fail(error, "an action is out of range");
    const char *delay = getenv("TOY_DELAY");
    const char *gate = getenv("TOY_GATE");
    if (delay && !toy->evaluation) usleep((useconds_t)(strtod(delay, nullptr) * 1e6));
    while (gate && access(gate, F_OK) == 0) usleep(10000);
    frame->reward = 1;
    if (toy->matching) {
        frame->metrics[0] = (fabs(action[0] - goal(toy)) + fabs(action[1] - goal(toy))) / 2;
        frame->metrics[1] = action[0] > TOY_HIGH - 0.05;
        frame->metrics[2] = action[0] < TOY_LOW + 0.05;
        frame->reward = -frame->metrics[0];
    }
    if (++toy->frame >= toy->length) frame->end = toy->terminal > 0 ? EPISODE_TERMINATED : EPISODE_TRUNCATED;
    observe(toy, frame->observation);
    return spoil(toy, frame, error);
}

static void destroy(Environment *environment) {
    free(environment);
}

static Environment *create(const Task *task, const TaskSpec *spec, Error *error) {
    Toy toy = {.environment = {.reset = reset, .step = step, .destroy = destroy},
               .matching = task == &toy_match,
               .length = 20,
               .repeatable = 1};
    const TaskOption options[] = {{"length", &toy.length, 1, 1e9},       {"terminal", &toy.terminal, 0, 1},
                                  {"flaw", &toy.flaw, 0, FLAW_ERROR},    {"faults", &toy.faults, 0, 1},
                                  {"repeatable", &toy.repeatable, 0, 1}, {"sleep", &toy.sleep, 0, 60}};
    if (!task_read_options(spec, options, COUNT(options), error)) return nullptr;

    Description *description = &toy.environment.description;
    description->control_period = 0.1;
    description->repeatable = toy.repeatable > 0;
    for (int i = 0; i < 2; i++)
        description_add_action(description, "slider", (TOY_LOW + TOY_HIGH) / 2, (TOY_HIGH - TOY_LOW) / 2);
    if (toy.matching) {
        description_add_field(description, "constant", 1, false);
        description_add_field(description, "goal", 1, false);
        description_add_metric(description, "distance");
        description_add_metric(description, "high");
        description_add_metric(description, "low");
    }
    description_add_field(description, "frames", 1, toy.matching);
    return memory_copy(&toy, sizeof toy);
}

const Task toy_clock = {"toy-clock", create, nullptr};
const Task toy_match = {"toy-match", create, nullptr};

// The linker takes this in place of the product's.
const Task *const task_catalog[] = {&toy_clock, &toy_match, nullptr};

#include "actor/tasks/suite/suite.h"

#include "actor/tasks/suite/model.h"
#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

static void start_episode(void *context) {
    Suite *suite = context;
    suite->physics.model->opt.disableflags = suite->disabled; // an error may have left them changed
    mj_resetData(suite->physics.model, suite->physics.data);
    physics_forward_unactuated(&suite->physics);
    suite->task->initialise(suite);
    physics_forward_unactuated(&suite->physics);
}

static bool reset(Environment *environment, const Reset *from, double *observation, Error *error) {
    Suite *suite = (Suite *)environment;
    numpy_seed(&suite->random, (uint32_t)from->seed);
    suite->frame = 0;
    if (!physics_try(&suite->physics, start_episode, suite, error)) return false;
    suite->task->observe(suite, observation);
    return true;
}

// This gives the bits of physics_step with less work. Sensors are read in the last substep alone, and
// Runge-Kutta starts from the half step that is already done, as the suite's plain motors allow.
static void advance(void *context) {
    Suite *suite = context;
    mjModel *model = suite->physics.model;
    mjData *data = suite->physics.data;
    for (int left = suite->substeps; left > 0; left--) {
        model->opt.disableflags = suite->disabled | (left > 1 ? mjDSBL_SENSOR : 0);
        if (model->opt.integrator == mjINT_RK4) {
            mj_forwardSkip(model, data, mjSTAGE_VEL, 0);
            mj_checkAcc(model, data);
            mj_RungeKutta(model, data, 4);
        } else {
            mj_step2(model, data);
        }
        mj_step1(model, data);
    }
}

static bool step(Environment *environment, const double *action, Frame *frame, Error *error) {
    Suite *suite = (Suite *)environment;
    mju_copy(suite->physics.data->ctrl, action, environment->description.action_count);
    if (!physics_try(&suite->physics, advance, suite, error)) return false;
    suite->task->observe(suite, frame->observation);
    frame->reward = suite->task->reward(suite) * suite->reward_scale + suite->reward_offset;
    if (++suite->frame >= suite->frame_limit) frame->end = EPISODE_TRUNCATED;
    return true;
}

static void destroy(Environment *environment) {
    physics_clear(&((Suite *)environment)->physics);
    free(environment);
}

static bool find_parts(Suite *suite, Error *error) {
    const SuiteDomain *domain = suite->task->domain;
    const mjModel *model = suite->physics.model;
    for (int i = 0; i < MAX_SUITE_NAMES && domain->names[i].name; i++) {
        const mjtObj type = domain->names[i].type;
        const int id = mj_name2id(model, (int)type, domain->names[i].name);
        if (id < 0) return fail(error, "the model %s has no '%s'", domain->model, domain->names[i].name);
        suite->at[i] = type == mjOBJ_SENSOR ? model->sensor_adr[id] : id;
    }
    suite->disabled = model->opt.disableflags;
    return true;
}

static bool load_visuals(Environment *environment, Error *error) {
    Suite *suite = (Suite *)environment;
    physics_clear(&suite->physics);
    return model_load_whole(&suite->physics, suite->task, error) && find_parts(suite, error);
}

static void describe(Suite *suite, double time_limit) {
    const mjModel *model = suite->physics.model;
    const SuiteShape *shape = suite->task->shape;
    const double period = suite->task->domain->control_period;
    Description *description = &suite->environment.description;
    description->repeatable = true;
    description->control_period = period > 0 ? period : model->opt.timestep;
    suite->substeps = (int)lround(description->control_period / model->opt.timestep);
    suite->frame_limit = lround(time_limit / description->control_period);

    for (int i = 0; i < MAX_SUITE_FIELDS && shape->fields[i].name; i++)
        description_add_field(description, shape->fields[i].name, shape->fields[i].size, false);
    for (ptrdiff_t i = 0; i < model->nu; i++) {
        const mjtNum *range = &model->actuator_ctrlrange[2 * i];
        description_add_action(description, model->names + model->name_actuatoradr[i],
                               (range[0] + range[1]) / 2, (range[1] - range[0]) / 2);
    }
}

Environment *suite_create(const Task *task, const TaskSpec *spec, Error *error) {
    Suite *suite = memory_new(1, sizeof *suite);
    suite->environment = (Environment){.reset = reset,
                                       .step = step,
                                       .destroy = destroy,
                                       .physics = &suite->physics,
                                       .load_visuals = load_visuals};
    suite->task = task->definition;
    suite->reward_scale = 1;
    double time_limit = suite->task->domain->time_limit;
    const TaskOption options[] = {{"reward_scale", &suite->reward_scale, -1e30, 1e30},
                                  {"reward_offset", &suite->reward_offset, -1e30, 1e30},
                                  {"time_limit", &time_limit, 0.01, 1e6}};
    if (!task_read_options(spec, options, COUNT(options), error) ||
        !model_load_lean(&suite->physics, suite->task, error) || !find_parts(suite, error)) {
        destroy(&suite->environment);
        return nullptr;
    }
    describe(suite, time_limit);
    return &suite->environment;
}

bool suite_sizes(const Task *task, int *observations, int *actions) {
    if (task->create != suite_create) return false;
    const SuiteShape *shape = ((const SuiteTask *)task->definition)->shape;
    *actions = shape->actions;
    *observations = 0;
    for (int i = 0; i < MAX_SUITE_FIELDS; i++) *observations += shape->fields[i].size;
    return true;
}

#include "actor/tasks/suite/suite.h"

#include "common/file.h"
#include "common/system.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void suite_randomise_joints(Suite *suite, bool free_hinges) {
    const mjModel *model = suite->physics.model;
    for (ptrdiff_t joint = 0; joint < model->njnt; joint++) {
        mjtNum *position = &suite->physics.data->qpos[model->jnt_qposadr[joint]];
        const bool hinge = model->jnt_type[joint] == mjJNT_HINGE;
        if (model->jnt_limited[joint] && (hinge || model->jnt_type[joint] == mjJNT_SLIDE))
            *position =
                numpy_uniform(&suite->random, model->jnt_range[2 * joint], model->jnt_range[2 * joint + 1]);
        else if (hinge && free_hinges)
            *position = numpy_uniform(&suite->random, -M_PI, M_PI);
    }
}

double *suite_put(double *out, const mjtNum *values, mjtSize count) {
    return mempcpy(out, values, (size_t)count * sizeof *out);
}

double *suite_put_velocity(double *out, const Suite *suite) {
    return suite_put(out, suite->physics.data->qvel, suite->physics.model->nv);
}

static void start_episode(void *context) {
    Suite *suite = context;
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

static void advance(void *context) {
    Suite *suite = context;
    physics_step(&suite->physics, suite->substeps);
}

static bool step(Environment *environment, const double *action, Frame *frame, Error *error) {
    Suite *suite = (Suite *)environment;
    suite_put(suite->physics.data->ctrl, action, suite->physics.model->nu);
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

static bool load_model(Suite *suite, Error *error) {
    char models[PATH_MAX];
    char path[PATH_MAX];
    if (!system_installed(models, "share/fac/models", error) ||
        !file_join(path, models, suite->task->model, error) || !physics_load(&suite->physics, path, error))
        return false;

    for (int i = 0; i < MAX_SUITE_NAMES && suite->task->names[i].name; i++) {
        const mjtObj type = suite->task->names[i].type;
        const int id = mj_name2id(suite->physics.model, (int)type, suite->task->names[i].name);
        if (id < 0) return fail(error, "%s has no '%s'", path, suite->task->names[i].name);
        suite->at[i] = type == mjOBJ_SENSOR ? suite->physics.model->sensor_adr[id] : id;
    }
    return true;
}

static void describe(Suite *suite, double time_limit) {
    const mjModel *model = suite->physics.model;
    const SuiteTask *task = suite->task;
    Description *description = &suite->environment.description;
    description->repeatable = true;
    description->control_period = task->control_period > 0 ? task->control_period : model->opt.timestep;
    suite->substeps = (int)lround(description->control_period / model->opt.timestep);
    suite->frame_limit = lround(time_limit / description->control_period);

    for (int i = 0; i < MAX_SUITE_FIELDS && task->fields[i].name; i++)
        description_add_field(description, task->fields[i].name, task->fields[i].size, false);
    for (ptrdiff_t i = 0; i < model->nu; i++) {
        const mjtNum *range = &model->actuator_ctrlrange[2 * i];
        description_add_action(description, model->names + model->name_actuatoradr[i],
                               (range[0] + range[1]) / 2, (range[1] - range[0]) / 2);
    }
}

Environment *suite_create(const Task *task, const TaskSpec *spec, Error *error) {
    Suite *suite = memory_new(1, sizeof *suite);
    suite->environment =
        (Environment){.reset = reset, .step = step, .destroy = destroy, .physics = &suite->physics};
    suite->task = task->definition;
    suite->reward_scale = 1;
    double time_limit = suite->task->time_limit;
    const TaskOption options[] = {{"reward_scale", &suite->reward_scale, -1e30, 1e30},
                                  {"reward_offset", &suite->reward_offset, -1e30, 1e30},
                                  {"time_limit", &time_limit, 0.01, 1e6}};
    if (!task_read_options(spec, options, COUNT(options), error) || !load_model(suite, error)) {
        destroy(&suite->environment);
        return NULL;
    }
    describe(suite, time_limit);
    return &suite->environment;
}

#include "actor/tasks/robot/robot.h"

#include "actor/tasks/robot/actions.h"
#include "actor/tasks/robot/commands.h"
#include "actor/tasks/robot/expression.h"
#include "actor/tasks/robot/model.h"
#include "actor/tasks/robot/observations.h"
#include "actor/tasks/robot/outcome.h"
#include "actor/tasks/robot/randomise.h"
#include "actor/tasks/robot/start.h"
#include "actor/tasks/robot/task_file.h"
#include "actor/tasks/robot/variant.h"

#include <stdlib.h>

enum { MAX_PHYSICS_STEPS = 10000 }; // in a frame

typedef struct {
    Environment environment;
    Bundle *own_bundle;
    Variant variant;
    Physics physics;
    Program program;
    Start start;
    Randomisation randomisation;
    Actions actions;
    Commands commands;
    Observations observations;
    Outcome outcome;
    Value time;
    int64_t frame_limit;

    Moment now;
    int delay; // steps of physics
    const double *action;
} Robot;

static void evaluate(Robot *robot) {
    *program_at(&robot->program, robot->time) = (double)robot->now.frame * robot->now.period;
    program_run(&robot->program, false);
}

static void start_episode(void *context) {
    Robot *robot = context;
    const Physics *physics = &robot->physics;
    variant_restore(&robot->variant);
    randomise_model(&robot->randomisation, &robot->now, physics->model, physics->data);
    robot->delay = randomise_delay(&robot->randomisation, &robot->now, physics->model);
    start_draw(&robot->start, &robot->now, physics->model, physics->data);
    actions_start(&robot->actions, &robot->program, physics->data);
    commands_draw(&robot->commands, &robot->program, physics->data);
    mj_forward(physics->model, physics->data);
    evaluate(robot);
}

static bool reset(Environment *environment, const Reset *from, double *observation, Error *error) {
    Robot *robot = (Robot *)environment;
    robot->now.reset = *from;
    robot->now.frame = 0;
    if (!physics_try(&robot->physics, start_episode, robot, error)) return false;
    observations_take(&robot->observations, &robot->program, observation);
    return true;
}

// What follows from the positions and velocities, after either was changed from outside.
static void refresh(Robot *robot) {
    mj_step1(robot->physics.model, robot->physics.data);
}

static void advance(void *context) {
    Robot *robot = context;
    program_remember(&robot->program);
    if (randomise_push(&robot->randomisation, &robot->now, robot->physics.model, robot->physics.data))
        refresh(robot);
    robot->now.frame++;
    actions_play(&robot->actions, &robot->environment.description, &robot->program, robot->action,
                 robot->delay, &robot->physics);
    evaluate(robot);
}

static void take_new_commands(void *context) {
    Robot *robot = context;
    refresh(robot);
    program_run(&robot->program, true);
}

// The reward is for the command that the policy saw, and the observation has the next one.
static bool step(Environment *environment, const double *action, Frame *frame, Error *error) {
    Robot *robot = (Robot *)environment;
    robot->action = action;
    if (!physics_try(&robot->physics, advance, robot, error)) return false;
    if (robot->now.frame >= robot->frame_limit) frame->end = EPISODE_TRUNCATED;
    if (!outcome_take(&robot->outcome, &robot->program, &environment->description, frame, error))
        return false;
    if (commands_draw(&robot->commands, &robot->program, robot->physics.data) &&
        !physics_try(&robot->physics, take_new_commands, robot, error))
        return false;
    observations_take(&robot->observations, &robot->program, frame->observation);
    return true;
}

static void destroy(Environment *environment) {
    Robot *robot = (Robot *)environment;
    observations_clear(&robot->observations);
    commands_clear(&robot->commands);
    actions_clear(&robot->actions);
    randomise_clear(&robot->randomisation);
    program_clear(&robot->program);
    mj_deleteData(robot->physics.data);
    variant_clear(&robot->variant);
    bundle_destroy(&robot->own_bundle);
    free(robot);
}

static bool load_model(Robot *robot, Bundle *bundle, const Node *node, Error *error) {
    const mjModel *model = model_compile(bundle, node->text, error);
    if (!model) return node_blame(node, error);
    if (model->nu == 0)
        return node_refuse(node, error,
                           "%s has no actuators; add one for each joint that the policy drives, as in "
                           "<actuator><motor joint=\"knee\" ctrlrange=\"-20 20\"/></actuator>",
                           node->text);
    for (int i = 0; i < model->nactuator; i++)
        if (model->actuator_ctrlnum[i] != 1 || model->actuator_outnum[i] != 1)
            return node_refuse(node, error, "actuator %d must have one control and one force", i);
    variant_init(&robot->variant, model);
    robot->physics.model = &robot->variant.model;
    return true;
}

static bool read_timing(Robot *robot, const Node *root, Error *error) {
    mjOption *options = &robot->physics.model->opt;
    const Node *physics = node_find(root, "physics");
    const Node *episode = node_find(root, "episode");
    const Node *period = nullptr;
    double seconds = 10;
    if (!read_mapping(physics, KEYS("timestep", "integrator", "cone"), error) ||
        !read_number(node_find(physics, "timestep"), 1e-6, 1, &options->timestep, error) ||
        !read_choice(node_find(physics, "integrator"), KEYS("euler", "rk4", "implicit", "implicitfast"),
                     &options->integrator, error) ||
        !read_choice(node_find(physics, "cone"), KEYS("pyramidal", "elliptic"), &options->cone, error) ||
        !read_required(root, "control_period", "0.02", &period, error) ||
        !read_number(period, 1e-5, 100, &robot->now.period, error) ||
        !read_mapping(episode, KEYS("seconds", "noise", "end"), error) ||
        !read_number(node_find(episode, "seconds"), robot->now.period, 1e6, &seconds, error))
        return false;
    robot->frame_limit = llround(seconds / robot->now.period);
    const double steps = robot->now.period / options->timestep;
    return (steps > 0.5 && steps <= MAX_PHYSICS_STEPS && fabs(steps - round(steps)) < 1e-3) ||
           node_refuse(
               period, error,
               "control_period must be from 1 to %d whole steps of physics, which take %g s; change it, "
               "or set 'physics: {timestep: %.9g}'",
               MAX_PHYSICS_STEPS, options->timestep,
               robot->now.period / clamp(ceil(steps), 1, MAX_PHYSICS_STEPS));
}

static bool start_program(Robot *robot, Error *error) {
    Program *program = &robot->program;
    *program = (Program){.model = robot->physics.model,
                         .pose = start_pose(&robot->start, robot->physics.model),
                         .now = &robot->now};
    Value pi;
    if (!program_reserve(program, 1, &robot->time, error) || !program_reserve(program, 1, &pi, error))
        return false;
    *program_at(program, pi) = M_PI;
    program_bind(program, "pi", pi, json_object());
    program_bind(program, "time", robot->time,
                 json_pack("{s{ss}}", "time", "is", "the seconds since the start"));
    return true;
}

static bool read_definitions(Program *program, const Node *node, Error *error) {
    bool ok = read_names(node, error);
    for (int i = 0; ok && i < list_length(node); i++) {
        const Node *entry = &node->items[i];
        json_t *terms = json_pack("{s{ss}}", entry->key, "is", entry->text);
        Value value;
        ok = expression_read(program, entry, &value, terms, error) &&
             expression_define(program, entry, value, json_incref(terms), error);
        json_decref(terms);
    }
    return ok;
}

static bool read_task(Robot *robot, const Node *root, Error *error) {
    Description *description = &robot->environment.description;
    mjModel *model = robot->physics.model;
    Program *program = &robot->program;
    const Node *observations = nullptr;
    description->recipe = json_pack("{s[] s{} s[]}", "observations", "where", "actions");
    return read_timing(robot, root, error) && start_read(&robot->start, root, model, error) &&
           randomise_read(&robot->randomisation, node_find(root, "randomise"), model, error) &&
           start_program(robot, error) &&
           actions_read(&robot->actions, root, model, robot->start.key, robot->randomisation.delay.range.high,
                        program, description, error) &&
           commands_read(&robot->commands, node_find(root, "commands"), program, error) &&
           read_definitions(program, node_find(root, "define"), error) &&
           read_required(root, "observations", "{joints: joint_position}", &observations, error) &&
           observations_read(&robot->observations, observations, program, description, error) &&
           outcome_read(&robot->outcome, root, program, description, error);
}

Environment *robot_create(const TaskSpec *task, Error *error) {
    Robot *robot = memory_new(1, sizeof *robot);
    Environment *environment = &robot->environment;
    *environment =
        (Environment){.reset = reset, .step = step, .destroy = destroy, .physics = &robot->physics};
    TaskSpec bundled = *task;
    if (!task->bundle) bundled.bundle = robot->own_bundle = task_file_gather(task, error);
    TaskFile *file = bundled.bundle ? task_file_open(&bundled, error) : nullptr;
    const bool ok =
        file && load_model(robot, bundled.bundle, file->model, error) && read_task(robot, &file->root, error);
    task_file_close(&file);
    if (!ok) {
        description_clear(&environment->description);
        destroy(environment);
        return nullptr;
    }
    environment->description.repeatable = true;
    environment->description.control_period = robot->now.period;
    variant_save(&robot->variant);
    robot->program.data = robot->physics.data = mj_makeData(robot->physics.model);
    return environment;
}

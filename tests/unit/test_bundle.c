// A task's bundle: what goes in, what a model in it can reach, and the streams that share it.
#include "actor/tasks/physics.h"
#include "actor/tasks/robot/task_file.h"
#include "actor/tasks/tasks.h"
#include "common/file.h"
#include "tests/support/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TASK                                                                                                 \
    "control_period: 0.02\n"                                                                                 \
    "commands: {goal: {range: [2, 4], widen: 1000}}\n"                                                       \
    "observations: {goal: goal, speed: {value: joint_velocity, noise: 0.1, history: 2}}\n"                   \
    "reward: {near: -squares(position(rock) - goal)}\n"                                                      \
    "episode: {noise: {joint_position: 0.2, position: 1, heading: 1}}\n"                                     \
    "randomise: {mass: {range: [0.5, 2], widen: 1000}, friction: [0.5, 1], gains: [0.5, 1], delay: [0, "     \
    "0.05],\n"                                                                                               \
    "  push: {range: [0, 1], every: 0.1}}\n"
#define WORLD                                                                                                \
    "<worldbody><geom type='plane' size='0 0 1'/><body name='rock'><freejoint/>"                             \
    "<geom type='mesh' mesh='rock' mass='1'/><body><joint name='j'/><geom size='0.1' pos='0.3 0 "            \
    "0.2'/></body></body>"                                                                                   \
    "</worldbody><actuator><motor joint='j' ctrlrange='-1 1'/></actuator>"
#define MESH "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"

static Bytes bytes_of(const char *text) {
    return (Bytes){(void *)text, strlen(text)};
}

static void put(const char *path, const char *text) {
    Error error;
    assert_true(file_prepare_output(path, &error) && file_replace(path, bytes_of(text), 0666, &error));
}

// Its files lie in three folders, and are gone when this returns.
static TaskSpec gathered_task(void) {
    const char *const files[][2] = {
        {"all/tasks/task.yaml", "model: ../robot/scene.xml\n" TASK},
        {"all/robot/scene.xml",
         "<mujoco><compiler meshdir='../meshes'/><include file='parts/rock.xml'/></mujoco>"},
        {"all/robot/parts/rock.xml",
         "<mujoco><asset><mesh file='rock.obj'/><mesh name='twin' file='./rock.obj'/></asset>" WORLD
         "</mujoco>"},
        {"all/meshes/rock.obj", MESH},
        {"all/meshes/unused.obj", MESH}};
    for (int i = 0; i < COUNT(files); i++) put(files[i][0], files[i][1]);
    Error error;
    TaskSpec task = {.name = "all/tasks/task.yaml"};
    task.bundle = task_file_gather(&task, &error);
    assert_non_null(task.bundle);
    assert_int_equal(task.bundle->count, 4);
    for (int i = 0; i < COUNT(files); i++) {
        assert_int_equal(bundle_find(task.bundle, files[i][0] + strlen("all/")) != nullptr, i < 4);
        assert_int_equal(unlink(files[i][0]), 0);
    }
    return task;
}

enum { FRAMES = 30, OBSERVED = 3 };

static void play_frame(Environment *environment, int frame, uint64_t seed, double trace[][OBSERVED + 1]) {
    Error error;
    Frame result = {.observation = trace[frame], .metrics = (double[1]){0}};
    assert_true(frame == 0
                    ? environment->reset(environment, &(Reset){.seed = seed, .frames = 700}, trace[0], &error)
                    : environment->step(environment, (double[]){sin(frame)}, &result, &error));
    trace[frame][OBSERVED] = result.reward;
}

TEST(streams_share_the_meshes_and_nothing_that_changes) {
    Error error;
    TaskSpec task = gathered_task();
    Environment *a = environment_new(&task, &error);
    Environment *b = environment_new(&task, &error);
    assert_true(a && b);
    assert_ptr_equal(a->physics->model->mesh_vert, b->physics->model->mesh_vert);

    double alone[FRAMES][OBSERVED + 1];
    double other[FRAMES][OBSERVED + 1];
    double again[FRAMES][OBSERVED + 1];
    for (int frame = 0; frame < FRAMES; frame++) play_frame(a, frame, 1, alone);
    for (int frame = 0; frame < FRAMES; frame++) play_frame(b, frame, 2, other);
    for (int frame = 0; frame < FRAMES; frame++) {
        play_frame(b, frame, 1, again);
        play_frame(a, frame, 3, other);
    }
    assert_memory_equal(alone, again, sizeof alone);
    assert_memory_not_equal(alone, other, sizeof alone);
    environment_destroy(&a);
    environment_destroy(&b);
    bundle_destroy(&task.bundle);
}

TEST(ranges_widen_with_the_frames_and_evaluations_get_them_whole) {
    Error error;
    TaskSpec task = gathered_task();
    Environment *environment = environment_new(&task, &error);
    assert_non_null(environment);
    const Reset resets[] = {{.frames = 0}, {.frames = 500}, {.frames = 5000}, {.evaluation = true}};
    const double parts[] = {0, 0.5, 1, 1};
    for (int i = 0; i < COUNT(resets); i++) {
        double lightest = INFINITY;
        double heaviest = 0;
        double farthest = 0;
        for (Reset reset = resets[i]; reset.seed < 200; reset.seed++) {
            double observation[OBSERVED];
            assert_true(environment->reset(environment, &reset, observation, &error));
            const mjModel *model = environment->physics->model;
            assert_near(model->body_subtreemass[1], model->body_mass[1] + model->body_mass[2], 1e-12);
            lightest = fmin(lightest, model->body_mass[1]);
            heaviest = fmax(heaviest, model->body_mass[1]);
            farthest = fmax(farthest, observation[0]);
        }
        assert_near(lightest, 1 - 0.5 * parts[i], 0.05);
        assert_near(heaviest, 1 + parts[i], 0.05);
        assert_near(farthest, 3 + parts[i], 0.05);
    }
    environment_destroy(&environment);
    bundle_destroy(&task.bundle);
}

// Whatever a slip of the keyboard makes of a task file either runs, or is refused with its place.
TEST(a_garbled_task_file_runs_or_is_refused) {
    const char *const pieces[] = {"",
                                  "[",
                                  "]",
                                  "(",
                                  ")",
                                  ",",
                                  ".",
                                  "*",
                                  "-",
                                  ":",
                                  "{",
                                  "}",
                                  "0",
                                  "9e9",
                                  " ",
                                  "\n",
                                  ".z",
                                  "[1:2]",
                                  "é",
                                  "\xff",
                                  "previous(action)",
                                  "air_time(*)",
                                  "sensor",
                                  "torque"};
    TaskSpec task = gathered_task();
    const Bytes whole = task.bundle->files[0].content;
    uint64_t seed = 3;
    int ran = 0;
    for (int i = 0; i < 1500; i++) {
        const int from = pick(&seed, (int)strlen("model: ../robot/scene.xml\n"), (int)whole.size - 12);
        const int to = from + pick(&seed, 0, 1) * pick(&seed, 1, 12);
        char text[1024];
        snprintf(text, sizeof text, "%.*s%s%.*s", from, (char *)whole.data,
                 pieces[pick(&seed, 0, COUNT(pieces) - 1)], (int)whole.size - to, (char *)whole.data + to);
        task.bundle->files[0].content = bytes_of(text);
        Error error;
        Player *player = player_new(&task, 1, &error);
        if (!player) assert_says(&error, "task.yaml:");
        if (!player) assert_int_equal(error.status, STATUS_BAD_INPUT);
        ran +=
            player && player_reset(player, (Reset){0}, &error) && player_step(player, (float[]){1}, &error);
        player_destroy(&player);
    }
    assert_true(ran > 50 && ran < 500);
    bundle_destroy(&task.bundle);
}

static bool loads(const char *assets, Error *error) {
    char model[2 * PATH_MAX];
    snprintf(model, sizeof model, "<mujoco>%s" WORLD "</mujoco>", assets);
    const BundledFile files[] = {{"task.yaml", bytes_of("model: model.xml\n" TASK)},
                                 {"model.xml", bytes_of(model)},
                                 {"inside.obj", bytes_of(MESH)}};
    TaskSpec task = {.name = "task.yaml", .bundle = bundle_pack(files, COUNT(files), error)};
    Environment *environment = environment_new(&task, error);
    const bool loaded = environment != nullptr;
    environment_destroy(&environment);
    bundle_destroy(&task.bundle);
    return loaded;
}

TEST(a_received_model_reads_nothing_outside_its_bundle) {
    Error error;
    char here[PATH_MAX];
    assert_non_null(getcwd(here, sizeof here));
    put("rock.obj", MESH);
    put("rock.xml", "<mujoco><asset><mesh name='rock' vertex='0 0 0 1 0 0 0 1 0 0 0 1'/></asset></mujoco>");
    assert_true(loads("<asset><mesh name='rock' file='inside.obj'/></asset>", &error));

    const char *const forms[][2] = {
        {"<asset><mesh file='", "/rock.obj'/></asset>"},
        {"<compiler meshdir='", "'/><asset><mesh file='rock.obj'/></asset>"},
        {"<include file='", "/rock.xml'/>"},
        {"<asset><mesh name='rock' file='inside.obj'/><model name='m' file='", "/rock.xml'/></asset>"}};
    const char *const routes[][2] = {{"", here}, {"..", here}, {"../../..", here}, {".", ""}};
    for (int form = 0; form < COUNT(forms); form++)
        for (int route = 0; route < COUNT(routes); route++) {
            char assets[PATH_MAX + 256];
            snprintf(assets, sizeof assets, "%s%s%s%s", forms[form][0], routes[route][0], routes[route][1],
                     forms[form][1]);
            assert_false(loads(assets, &error));
            assert_says(&error, "rock.");
        }
    assert_false(loads("<extension><plugin plugin='./rock.so'/></extension>", &error));
    assert_says(&error, "plugin");
    assert_int_equal(error.status, STATUS_BAD_INPUT);
    put("after.txt", "this thread can still open files");
}

TEST(a_bundle_that_is_damaged_or_too_large_is_refused) {
    Error error;
    BundledFile files[] = {{"a b/é.yaml", bytes_of("one\n2 two\n")}, {"empty", bytes_of("")}};
    Bundle *bundle = bundle_pack(files, COUNT(files), &error);
    assert_non_null(bundle);
    assert_int_equal(bundle->count, 2);
    assert_memory_equal(bundle_find(bundle, "a b/é.yaml")->content.data, "one\n2 two\n", 10);
    char *bytes = bundle->bytes.data;
    for (size_t i = 0; i < bundle->bytes.size; i++) {
        assert_null(bundle_open((Bytes){memory_copy(bytes, i), i}, &error));
        bytes[i] ^= 2;
        assert_null(bundle_open((Bytes){memory_copy(bytes, bundle->bytes.size), bundle->bytes.size}, &error));
        bytes[i] ^= 2;
    }
    bundle_destroy(&bundle);

    char *const outside[] = {"/a", "../a", "a/../../b", "a//b", ""};
    for (int i = 0; i < COUNT(outside); i++) {
        files[1].name = outside[i];
        assert_null(bundle_pack(files, COUNT(files), &error));
        assert_says(&error, "lies outside");
    }
    BundledFile *many = memory_new(BUNDLE_MAX_FILES + 1, sizeof *many);
    for (int i = 0; i <= BUNDLE_MAX_FILES; i++) many[i] = files[0];
    assert_null(bundle_pack(many, BUNDLE_MAX_FILES + 1, &error));
    assert_says(&error, "4096 files and 256 MiB");
    free(many);
    assert_null(bundle_open((Bytes){nullptr, BUNDLE_MAX_BYTES + 1}, &error));
    assert_says(&error, "4096 files and 256 MiB");
}

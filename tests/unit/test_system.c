// Numbers as text, cgroup limits, and MuJoCo's failures.
#include "actor/tasks/suite/suite.h"
#include "common/file.h"
#include "common/system.h"
#include "common/text.h"
#include "tests/support/unit.h"

#include <libgen.h>
#include <string.h>

TEST(numbers_read_as_people_write_them_and_back_as_they_were) {
    Error error;
    int64_t whole = 0;
    const char *same[] = {"1100000", "1_100_000", "1.1e6", "1100k", "1100K", "1.1M", "+1100000.0"};
    for (int i = 0; i < COUNT(same); i++) {
        assert_true(text_to_integer("n", same[i], 0, 1e9, &whole, &error));
        assert_int_equal(whole, 1100000);
    }
    const char *wrong[] = {"", "k", "1,000", "nan", "inf", "1e999", "1.5", "5kk", "-1", "12 13"};
    for (int i = 0; i < COUNT(wrong); i++)
        assert_false(text_to_integer("n", wrong[i], 0, 1e9, &whole, &error));

    uint64_t seed = 4;
    for (int i = 0; i < 2000; i++) {
        const double mantissa = i % 2 ? 1 : pick_real(&seed) / 3.0;
        const double value = mantissa * pow(10, pick(&seed, -30, 30));
        char text[SETTING_TEXT_SIZE];
        double read = 0;
        text_from_real(value, text, sizeof text);
        assert_true(text_to_real("x", text, -INFINITY, INFINITY, &read, &error));
        assert_near(read, value, 0);
    }
}

// In the working folder, which the test runner makes anew for each test.
static void put(const char *path, const char *text) {
    char folder[PATH_MAX];
    Error error;
    snprintf(folder, sizeof folder, "%s", path);
    assert_true(file_make_folder(dirname(folder), &(bool){false}, &error));
    assert_true(file_replace(path, (Bytes){(void *)text, strlen(text)}, 0600, &error));
}

TEST(the_tightest_cgroup_limit_counts) {
    put("v2/self", "0::/job/step\n");
    put("v2/cpu.max", "max 100000\n");
    put("v2/job/cpu.max", "250000 100000\n");
    put("v2/job/memory.max", "max\n");
    put("v2/job/step/cpu.max", "800000 100000\n");
    put("v2/job/step/memory.max", "1000000000\n");
    assert_near(system_cgroup_limits("v2/self", "v2").cores, 2.5, 0);
    assert_near(system_cgroup_limits("v2/self", "v2").memory, 1e9, 0);

    // In a container, the group's own folder is mounted as the root.
    put("v1/self", "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n");
    put("v1/cpu,cpuacct/cpu.cfs_quota_us", "300000\n");
    put("v1/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    put("v1/memory/memory.limit_in_bytes", "2000000\n");
    assert_near(system_cgroup_limits("v1/self", "v1").cores, 3, 0);
    assert_near(system_cgroup_limits("v1/self", "v1").memory, 2e6, 0);
    put("v1/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    assert_true(isinf(system_cgroup_limits("v1/self", "v1").cores));
}

static void raise_error(void *) {
    mju_error("out of luck");
}

TEST(a_physics_blow_up_is_an_error_and_the_next_episode_is_sound) {
    Error error;
    Environment *environment = cheetah_run.create(&cheetah_run, &(TaskSpec){0}, &error);
    assert_non_null(environment);
    Physics *physics = &((Suite *)environment)->physics;
    double first[17];
    double observation[17];
    assert_true(environment->reset(environment, &(Reset){.seed = 1}, first, &error));

    physics->data->qvel[3] = 1e30;
    assert_false(
        environment->step(environment, (double[6]){0}, &(Frame){.observation = observation}, &error));
    assert_false(physics_try(physics, raise_error, nullptr, &error));
    assert_says(&error, "MuJoCo: out of luck");

    assert_true(environment->reset(environment, &(Reset){.seed = 1}, observation, &error));
    assert_memory_equal(first, observation, sizeof first);
    assert_true(environment->step(environment, (double[6]){0}, &(Frame){.observation = observation}, &error));
    environment_destroy(&environment);
}

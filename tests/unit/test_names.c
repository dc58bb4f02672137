#include "actor/tasks/tasks.h"
#include "tests/support/unit.h"

TEST(only_a_plain_gym_id_is_taken_on_a_files_word) {
    const char *const names[] = {"gym:Hopper-v5", "gym:os:Hopper-v5", "gym:/tmp/envs:Hopper-v5",
                                 "GYM:Hopper-v5", "/tmp/a.pickle",    "/tmp/a.so"};
    for (int i = 0; i < COUNT(names); i++) {
        TaskSpec spec = {0};
        Error error;
        assert_true(task_spec_set_name(&spec, names[i], &error));
        task_spec_permit_registered(&spec);
        assert_null(environment_new(&spec, &error));
        assert_int_equal(error.status, i == 0 ? STATUS_NEEDS_PYTHON : STATUS_BAD_INPUT);
        if (i > 0) assert_says(&error, "only if you name it yourself");
    }
}

TEST(a_chosen_name_is_the_same_when_chosen_again) {
    const char *const cases[][3] = {{"GYM:ns/Reach-v0", "gym:ns/Reach-v0", "Reach-v0"},
                                    {"gym:a.b:Reach-v0", "gym:a.b:Reach-v0", "Reach-v0"},
                                    {"gym:/dev/../dev/envs.py:R.x", "gym:/dev/envs.py:R.x", "R.x"},
                                    {"/dev/./env.so.2", "/dev/env.so.2", "env"},
                                    {"/no/such/env.so", "/no/such/env.so", "env"},
                                    {"Toy_Clock", "toy-clock", "toy-clock"}};
    for (int i = 0; i < COUNT(cases); i++) {
        TaskSpec spec = {0};
        Error error;
        for (int again = 0; again < 2; again++) {
            assert_true(task_spec_choose(&spec, again ? spec.name : cases[i][0], &error));
            assert_string_equal(spec.name, cases[i][1]);
        }
        char label[TASK_LABEL_SIZE];
        task_label(spec.name, label);
        assert_string_equal(label, cases[i][2]);
    }
}

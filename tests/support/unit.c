#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

// The linker gathers the section that TEST fills, and marks its ends.
extern const struct CMUnitTest *const first_test[] __asm__("__start_unit_tests");
extern const struct CMUnitTest *const end_of_tests[] __asm__("__stop_unit_tests");

int main(int argc, char **argv) {
    int failed = 0;
    for (const struct CMUnitTest *const *test = first_test; test != end_of_tests; test++) {
        const struct CMUnitTest group[] = {**test};
        if (argc < 2 || strcmp(argv[1], group->name) == 0)
            failed += cmocka_run_group_tests(group, nullptr, nullptr);
    }
    return failed;
}

void assert_near(double value, double expected, double tolerance) {
    const bool near = fabs(value - expected) <= tolerance;
    if (!near) print_error("%.9g is not within %g of %.9g\n", value, tolerance, expected);
    assert_true(near);
}

void assert_says(const Error *error, const char *part) {
    if (!strstr(error->message, part)) assert_string_equal(error->message, part);
}

Config config_of(const char *assignments) {
    Config config;
    Error error = {0};
    bool ok = config_from_preset(&config, "default", &error);
    char *copy = memory_copy_text(assignments);
    for (char *rest = copy; ok && rest && *rest;) {
        const char *key = strsep(&rest, "=");
        ok = config_set(&config, key, strsep(&rest, " "), &error);
    }
    free(copy);
    if (ok) config_resolve(&config, &error);
    assert_string_equal(error.message, "");
    return config;
}

int pick(uint64_t *seed, int low, int high) {
    *seed = random_key(*seed, 0);
    return low + random_below(*seed, high - low + 1);
}

float pick_real(uint64_t *seed) {
    *seed = random_key(*seed, 0);
    return (float)(2 * random_uniform(*seed) - 1);
}

static Player *new_player(const Rig *rig) {
    Error error;
    Player *player = player_new(&rig->config.task, (int)rig->config.action_repeat, &error);
    assert_non_null(player);
    return player;
}

Rig *rig_new(const char *assignments) {
    char all[512];
    snprintf(all, sizeof all, "envs=4 steps_per_iteration=8 %s", assignments);
    Rig *rig = memory_new(1, sizeof *rig);
    rig->config = config_of(all);
    rig->plan = plan_new(&rig->config);
    assert_true(rig->plan.streams <= COUNT(rig->streams));
    rig->probe = new_player(rig);
    rig->task = &rig->probe->environment->description;
    rig->ledger = ledger_new(&rig->plan, rig->task);
    rig->round = round_new(rig->plan.streams);
    for (int s = 0; s < rig->plan.streams; s++) rig_move(rig, s);
    return rig;
}

void rig_destroy(Rig **rig) {
    Rig *self = *rig;
    for (int s = 0; s < self->plan.streams; s++) stream_destroy(&self->streams[s]);
    round_destroy(&self->round);
    ledger_destroy(&self->ledger);
    player_destroy(&self->probe);
    free(self);
    *rig = nullptr;
}

void rig_move(Rig *rig, int stream) {
    stream_destroy(&rig->streams[stream]);
    rig->streams[stream] = stream_new(new_player(rig), rig->config.seed);
    rig->moved[stream] = true;
}

Fac__Segment *rig_segment(Rig *rig, int stream, const Policy *policy, Error *error) {
    Fac__Play play = FAC__PLAY__INIT;
    play.round = rig->rounds;
    play.version = plan_version(&rig->plan, rig->rounds);
    play.steps = (int32_t)rig->plan.segment_steps;
    play.frames = plan_frames(&rig->plan, rig->rounds);
    Fac__Position position = ledger_position(rig->ledger, stream, rig->moved[stream]);
    position.step_limit = plan_step_limit(&rig->plan, stream, rig->rounds);
    rig->moved[stream] = false;
    return stream_play(rig->streams[stream], &play, &position, policy, error);
}

const Round *rig_round(Rig *rig, const Policy *policy) {
    for (int s = 0; s < rig->plan.streams; s++) {
        Error error = {0};
        const Fac__Segment *segment = rig_segment(rig, s, policy, &error);
        if (!segment || !ledger_check(rig->ledger, segment, &error)) assert_string_equal(error.message, "");
        ledger_advance(rig->ledger, segment);
        rig->round->segments[s] = segment;
    }
    rig->rounds++;
    return rig->round;
}

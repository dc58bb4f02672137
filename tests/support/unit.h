// What the unit tests share.
#pragma once

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail // common/error.h has its own

#include "actor/stream.h"
#include "common/random.h"
#include "learner/ledger.h"
#include "learner/round.h"

// Defines a test and registers it. The program runs them all, or the one that its argument names.
#define TEST(name)                                                                                           \
    static void name(void **state);                                                                          \
    static const struct CMUnitTest name##_entry = cmocka_unit_test(name);                                    \
    __attribute__((used, section("unit_tests"))) static const struct CMUnitTest *const name##_address =      \
        &name##_entry;                                                                                       \
    static void name(void **)

void assert_near(double value, double expected, double tolerance);
void assert_says(const Error *error, const char *part);

// The `default` preset, changed by "key=value key=value ...", and resolved.
Config config_of(const char *assignments);

// The next of a seeded sequence: in [low, high], and in (-1, 1).
int pick(uint64_t *seed, int low, int high);
float pick_real(uint64_t *seed);

// The actors' and the learner's ends of a run's streams, joined without a network.
typedef struct {
    Config config;
    Plan plan;
    Player *probe;
    const Description *task;
    Ledger *ledger;
    Stream *streams[8];
    bool moved[8];
    Round *round; // the latest
    int64_t rounds;
} Rig;

// As config_of, with four streams and eight steps an iteration unless told.
Rig *rig_new(const char *assignments);
void rig_destroy(Rig **rig);
// Gives a stream to an actor that has never seen it.
void rig_move(Rig *rig, int stream);
// One stream's segment of the next round, not yet given to the ledger. With no policy, it is warm-up.
Fac__Segment *rig_segment(Rig *rig, int stream, const Policy *policy, Error *error);
// Plays and accepts the next round.
const Round *rig_round(Rig *rig, const Policy *policy);

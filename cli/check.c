#include "actor/check/check.h"

#include "actor/crash.h"
#include "cli/command.h"
#include "common/log.h"
#include "common/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const kinds[FINDING_KINDS] = {
    [FOUND_FAILURE] = "failure",
    [FOUND_NOT_FINITE] = "not_finite",
    [FOUND_SEED_IGNORED] = "seed_ignored",
    [FOUND_NOT_REPEATABLE] = "not_repeatable",
    [FOUND_SHARED_STATE] = "shared_state",
    [FOUND_ENDLESS] = "endless",
    [FOUND_CONSTANT_REWARD] = "constant_reward",
    [FOUND_ACTIONS_IGNORED] = "actions_ignored",
    [FOUND_CONSTANT_OBSERVATION] = "constant_observation",
};

static double speed(const CheckReport *report, double seconds) {
    return (double)report->timed_frames / fmax(seconds, 1e-6);
}

static Range action_range(const ActionField *action) {
    return (Range){action->centre - action->scale, action->centre + action->scale};
}

// A task's own words may be in any encoding, and JSON holds only UTF-8.
static json_t *text_json(const char *text) {
    json_t *json = json_string(text);
    if (json) return json;
    char *plain = text_printable_copy(text);
    json = json_string(plain);
    free(plain);
    return json;
}

static json_t *range_json(Range range) {
    json_t *json = range.low <= range.high ? json_pack("[ff]", range.low, range.high) : nullptr;
    return json ? json : json_null();
}

static json_t *add_row(json_t *report, const char *list, const char *name, Range range) {
    json_t *row = json_pack("{so so}", "name", text_json(name), "range", range_json(range));
    json_array_append_new(json_object_get(report, list), row);
    return row;
}

static json_t *report_json(const char *task, const Description *d, const CheckReport *report) {
    json_t *json =
        json_pack("{so sb s[] s[] s[] s[] s[] sf sb so so so sI sI sI sI sf sf}", "task", text_json(task),
                  "ok", check_count(report, FAULT) == 0, "faults", "warnings", "observations", "actions",
                  "metrics", "control_period", d->control_period, "repeatable", d->repeatable, "reward",
                  range_json(report->reward), "return", range_json(report->returns), "length",
                  range_json(report->lengths), "episodes", (json_int_t)report->episodes, "terminated",
                  (json_int_t)report->terminated, "truncated", (json_int_t)report->truncated, "frames",
                  (json_int_t)report->frames, "frames_per_second", speed(report, report->seconds),
                  "frames_per_cpu_second", speed(report, report->cpu_seconds));
    for (int i = 0; i < d->field_count; i++)
        json_object_update_new(
            add_row(json, "observations", d->fields[i].name, check_field_range(report, d, i)),
            json_pack("{si sb}", "size", d->fields[i].size, "critic_only", d->fields[i].critic_only));
    for (int i = 0; i < d->action_count; i++)
        add_row(json, "actions", d->actions[i].name, action_range(&d->actions[i]));
    for (int i = 0; i < d->metric_count; i++) add_row(json, "metrics", d->metrics[i], report->metrics[i]);
    for (int kind = 0; kind < FINDING_KINDS; kind++) {
        const Finding *finding = &report->findings[kind];
        if (finding->severity == NOT_FOUND) continue;
        json_array_append_new(
            json_object_get(json, finding->severity == FAULT ? "faults" : "warnings"),
            json_pack("{ss so}", "kind", kinds[kind], "message", text_json(finding->message)));
    }
    return json;
}

static void print_heading(const char *heading) {
    printf("\n%-30s %5s %12s %12s\n", heading, "size", "lowest", "highest");
}

static void print_row(const char *name, int size, Range range, const char *note) {
    if (range.low <= range.high)
        printf("  %-28s %5d %12.5g %12.5g%s\n", name, size, range.low, range.high, note);
    if (range.low > range.high) printf("  %-28s %5d %12s %12s%s\n", name, size, "-", "-", note);
}

// Neighbours with one range share a row.
static void print_actions(const Description *d) {
    for (int first = 0, end = 1; first < d->action_count; first = end++) {
        const ActionField *action = &d->actions[first];
        while (end < d->action_count && d->actions[end].centre == action->centre &&
               d->actions[end].scale == action->scale)
            end++;
        char name[2 * NAME_SIZE + 8];
        snprintf(name, sizeof name, "%s%s%s", action->name, end - first > 1 ? " ... " : "",
                 end - first > 1 ? d->actions[end - 1].name : "");
        print_row(name, end - first, action_range(action), "");
    }
}

static void print_report(const char *task, const Description *d, const CheckReport *report) {
    printf("%s: %d observations, %d actions, %g s a frame\n", task, d->observation_size, d->action_count,
           d->control_period);
    printf("%" PRId64 " episode%s of random actions, with %" PRId64 " frames: %" PRId64
           " terminated, %" PRId64 " truncated\n%.0f frames a second\n",
           report->episodes, plural(report->episodes), report->frames, report->terminated, report->truncated,
           speed(report, report->seconds));
    print_heading("observations");
    for (int i = 0; i < d->field_count; i++)
        print_row(d->fields[i].name, d->fields[i].size, check_field_range(report, d, i),
                  d->fields[i].critic_only ? "  for the critic only" : "");
    print_heading("actions");
    print_actions(d);
    print_heading("results");
    print_row("reward of a frame", 1, report->reward, "");
    print_row("return of an episode", 1, report->returns, "");
    print_row("frames in an episode", 1, report->lengths, "");
    if (d->metric_count > 0) print_heading("metrics of an episode");
    for (int i = 0; i < d->metric_count; i++) print_row(d->metrics[i], 1, report->metrics[i], "");

    printf("\n");
    for (int kind = 0; kind < FINDING_KINDS; kind++) {
        const Finding *finding = &report->findings[kind];
        if (finding->severity != NOT_FOUND)
            printf("%s: %s\n", finding->severity == FAULT ? "FAULT" : "warning", finding->message);
    }
    if (check_count(report, FAULT) == 0) printf("no faults found\n");
}

static void report_crash(void *task, const char *cause) {
    log_line("FAULT: %s crashed: %s", ((const TaskSpec *)task)->name, cause);
}

static int run(const Arguments *arguments, Error *error) {
    CheckPlan plan = {.episodes = 5, .longest = 100000};
    TaskSpec task = {0};
    if (!arguments_integer(arguments, "episodes", 1, 1e6, &plan.episodes, error) ||
        !arguments_integer(arguments, "longest", 1, 1e9, &plan.longest, error) ||
        !arguments_integer(arguments, "seed", 0, UINT32_MAX, &plan.seed, error) ||
        !task_spec_choose(&task, arguments->operands[0], error) ||
        !arguments_task_options(arguments, &task, error))
        return (int)error->status;
    crash_watch(report_crash, &task);
    Environment *environment = environment_new(&task, error);
    CheckReport report;
    if (environment) check_task(environment, &task, &plan, &report);
    crash_unwatch();
    if (!environment) return (int)error->status;

    if (arguments_get(arguments, "json"))
        print_json(report_json(task.name, &environment->description, &report));
    else
        print_report(task.name, &environment->description, &report);
    fflush(stdout);
    free(report.observations);
    environment_destroy(&environment);

    const int faults = check_count(&report, FAULT);
    if (faults == 0) return STATUS_OK;
    error_set(error, STATUS_FAILED, "%s has %d fault%s", task.name, faults, plural(faults));
    return STATUS_FAILED;
}

const Command check_command = {
    .name = "check",
    .operand = "TASK",
    .summary = "Report a task's shapes, ranges and speed, and look for faults in it",
    .example = "fac check cheetah-run",
    .options = {{"episodes", "N", "how many to play with uniform random actions (default: 5)", false},
                {"longest", "N", "frames after which an episode counts as endless (default: 100k)", false},
                {"seed", "S", "of the episodes and the actions (default: 0)", false},
                JSON_OPTION},
    .assigns = ASSIGNS_TASK_OPTIONS,
    .run = run,
};

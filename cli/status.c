#include "cli/command.h"
#include "common/file.h"
#include "common/text.h"
#include "proto/inquiry.h"

#include <stdio.h>

static double number(const json_t *status, const char *key) {
    return json_number_value(json_object_get(status, key));
}

static void print_return(const json_t *status, const char *key, const char *what) {
    if (json_is_number(json_object_get(status, key))) printf("%-11s %.4g\n", what, number(status, key));
}

static void print_status(json_t *s) {
    const char *task = "?";
    const char *bottleneck = "?";
    json_unpack(s, "{ss ss}", "task", &task, "bottleneck", &bottleneck);
    printf("task        %s\n", task);
    printf("frames      %.0f of %.0f, at %.0f a second\n", number(s, "frames"), number(s, "total_frames"),
           number(s, "frames_per_second"));
    printf("iterations  %.0f, in %.0f s\n", number(s, "iterations"), number(s, "seconds"));
    print_return(s, "eval_return", "return");
    print_return(s, "train_return", "training");
    printf("actors      %.0f (%.0f late), for %.0f streams\n", number(s, "actors"), number(s, "late_actors"),
           number(s, "streams"));
    printf("lag         %.0f round%s played and not yet trained on\n", number(s, "lag_rounds"),
           plural((int64_t)number(s, "lag_rounds")));
    printf("bottleneck  the %s: lately the learner has waited %.0f%% of the time\n", bottleneck,
           100 * number(s, "waiting"));
    printf("checkpoint  at frame %.0f\n", number(s, "checkpoint_frames"));
}

static int run(const Arguments *arguments, Error *error) {
    char path[PATH_MAX];
    Ticket ticket;
    double seconds = 3;
    if (!file_or_inside(path, arguments->operands[0], TICKET_FILE_NAME, error) ||
        !arguments_real(arguments, "wait", 0.1, 1e9, &seconds, error) ||
        !ticket_load(&ticket, path, arguments_get(arguments, "connect"), error))
        return (int)error->status;
    json_t *status = inquire(&ticket, seconds, error);
    if (!status) return (int)error->status;
    if (arguments_get(arguments, "json"))
        print_json(json_incref(status));
    else
        print_status(status);
    json_decref(status);
    return STATUS_OK;
}

const Command status_command = {
    .name = "status",
    .operand = "DIR|TICKET",
    .summary = "Show a live run's progress, actors, lag and bottleneck",
    .example = "fac status runs/wide",
    .options = {{"connect", "HOST:PORT", "the learner's address, if it is not the ticket's", false},
                {"wait", "SECONDS", "how long to wait for an answer (default: 3)", false},
                JSON_OPTION},
    .run = run,
};

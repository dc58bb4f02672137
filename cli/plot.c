#include "actor/tasks/tasks.h"
#include "cli/command.h"
#include "common/file.h"
#include "common/numbers.h"
#include "common/text.h"
#include "report/figure.h"
#include "report/reading.h"
#include "report/scores.h"
#include "report/write_csv.h"

#include <stdlib.h>
#include <string.h>

enum { OUTPUT_CSV = IMAGE_PDF + 1 };

typedef struct {
    const char *out;
    int format; // an ImageFormat, or OUTPUT_CSV
    Style style;
    double until;
    int64_t smooth;
} Request;

static const char *known_task(const char *name) {
    const Task *task = task_find(name, &(Error){0});
    return task ? task->name : nullptr;
}

static bool read_request(const Arguments *arguments, Request *request, Error *error) {
    *request = (Request){.out = arguments_get(arguments, "out"), .until = INFINITY, .smooth = 1};
    const char *dot = request->out ? strrchr(request->out, '.') : nullptr;
    request->format = dot ? text_find_choice("png|svg|pdf|csv", dot + 1) : -1;
    if (request->out && request->format < 0)
        return refuse(error, "--out must end in .png, .svg, .pdf or .csv, not '%s'", request->out);
    const char *band = arguments_get(arguments, "band");
    const int band_index = band ? text_find_choice(BAND_CHOICES, band) : BAND_CI;
    if (band_index < 0) return refuse(error, "--band must be one of " BAND_CHOICES ", not '%s'", band);

    Style *style = &request->style;
    *style = (Style){.band = (Band)band_index,
                     .log_x = arguments_get(arguments, "log-x"),
                     .log_y = arguments_get(arguments, "log-y"),
                     .y_min = NAN,
                     .y_max = NAN};
    const double lowest = style->log_y ? 1 / MAX_MAGNITUDE : -MAX_MAGNITUDE;
    int64_t columns = 0;
    const bool ok = arguments_real(arguments, "y-min", lowest, MAX_MAGNITUDE, &style->y_min, error) &&
                    arguments_real(arguments, "y-max", lowest, MAX_MAGNITUDE, &style->y_max, error) &&
                    arguments_real(arguments, "until", 0, MAX_MAGNITUDE, &request->until, error) &&
                    arguments_integer(arguments, "smooth", 1, 1e9, &request->smooth, error) &&
                    arguments_integer(arguments, "columns", 1, MAX_TASKS, &columns, error);
    style->columns = (int)columns;
    return ok && (!(style->y_min >= style->y_max) || refuse(error, "--y-min must be below --y-max"));
}

static bool read_curves(const Arguments *arguments, const Request *request, Reading *reading, Error *error) {
    for (int i = 0; i < arguments->operand_count; i++)
        if (!reading_add(reading, arguments->operands[i], error)) return false;
    if (request->out && reading_has_read(reading, request->out))
        return refuse(error, "--out %s is one of the files to plot", request->out);
    const char *tasks = arguments_get(arguments, "tasks");
    Curves *curves = &reading->curves;
    if (!reading_finish(reading, error) || (tasks && !curves_keep_tasks(curves, tasks, error))) return false;
    for (Curve *curve = curves->items; curve < curves->items + curves->count; curve++) {
        if (request->smooth > 1) curve_smooth(curve, (size_t)request->smooth);
        curve_cut(curve, request->until);
    }
    curves_prune(curves);
    return curves->count > 0 || refuse(error, "--until %g is before every point", request->until);
}

static char *text_option(const Arguments *arguments, const char *name, const char *otherwise) {
    const char *text = arguments_get(arguments, name);
    return text_printable_copy(text ? text : otherwise);
}

static bool draw(const Arguments *arguments, const Request *request, const Groups *groups, const char *x,
                 const char *metric, Bytes *out, Error *error) {
    char *texts[] = {
        text_option(arguments, "title", ""), text_option(arguments, "x-label", x),
        text_option(arguments, "y-label", strcmp(metric, RETURN_METRIC) == 0 ? "return" : metric)};
    Style style = request->style;
    style.title = texts[0];
    style.x_label = texts[1];
    style.y_label = texts[2];
    const bool ok = figure_draw(groups, &style, (ImageFormat)request->format, out, error);
    for (int i = 0; i < COUNT(texts); i++) free(texts[i]);
    return ok;
}

static bool write_output(const Arguments *arguments, const Request *request, const Groups *groups,
                         const char *x, const char *metric, Error *error) {
    Bytes bytes;
    if (request->format == OUTPUT_CSV)
        bytes = write_csv(groups, x, metric);
    else if (!draw(arguments, request, groups, x, metric, &bytes, error))
        return false;
    const bool ok =
        file_prepare_output(request->out, error) && file_replace(request->out, bytes, 0666, error);

    free(bytes.data);
    return ok;
}

static bool report(const Arguments *arguments, const Request *request, const Reading *reading, Error *error) {
    Groups groups;
    char *x = text_printable_copy(reading_x_name(reading));
    char *metric = text_printable_copy(reading_metric(reading));
    const bool ok = groups_form(&groups, &reading->curves, arguments_get(arguments, "by"), error) &&
                    (!request->out || write_output(arguments, request, &groups, x, metric, error));
    json_t *scores = ok ? scores_compute(&groups, metric, x) : nullptr;
    if (ok && arguments_get(arguments, "json"))
        print_json(json_incref(scores));
    else if (ok)
        scores_print(scores, stdout);
    json_decref(scores);
    groups_clear(&groups);
    free(x);
    free(metric);
    return ok;
}

static int run(const Arguments *arguments, Error *error) {
    const char *x = arguments_get(arguments, "x");
    Reading reading = {.x = x && !text_same_name(x, "step") ? x : "frames",
                       .metric = arguments_get(arguments, "metric"),
                       .known_task = known_task};
    Request request;
    const bool ok = read_request(arguments, &request, error) &&
                    read_curves(arguments, &request, &reading, error) &&
                    report(arguments, &request, &reading, error);
    reading_clear(&reading);
    return ok ? STATUS_OK : (int)error->status;
}

const Command plot_command = {
    .name = "plot",
    .operand = "DIR|CSV...",
    .summary = "Draw learning curves, and print a table of final scores",
    .example = "fac plot runs --out curves.png",
    .more_examples =
        {"fac plot runs --x seconds --metric critic_loss --log-y --out loss.svg",
         "fac plot ours=runs/tau SAC=results/sac --tasks cheetah-run --until 500k --out paper.pdf",
         "fac plot runs/tau --out results.csv"},
    .options = {{"out", "FILE", "a .png, .svg or .pdf, or the curves as a .csv (default: only the table)",
                 false},
                {"metric", "NAME",
                 "a key of metrics.jsonl, or a CSV column (default: eval_return, or reward)", false},
                {"x", "NAME", "frames, seconds, iterations, or a CSV column (default: frames, or step)",
                 false},
                {"tasks", "A,B", "only these tasks, in this order", false},
                {"by", "KEY,KEY", "the settings that tell curves apart (default: those that differ)", false},
                {"until", "X", "end every curve at X, in the table too", false},
                {"smooth", "N", "replace each point by the mean of the last N, in the table too", false},
                {"band", BAND_CHOICES, "around the mean over seeds (default: ci, the 95% bootstrap interval)",
                 false},
                {"log-x", nullptr, "a logarithmic x axis", false},
                {"log-y", nullptr, "a logarithmic y axis", false},
                {"y-min", "Y", "the bottom of the y axis", false},
                {"y-max", "Y", "its top", false},
                {"title", "TEXT", "above the figure", false},
                {"x-label", "TEXT", "under the x axis", false},
                {"y-label", "TEXT", "beside the y axis", false},
                {"columns", "N", "panels in a row", false},
                JSON_OPTION},
    .run = run,
};

#include "report/scores.h"

#include "common/memory.h"
#include "report/statistics.h"

#include <math.h>
#include <stdlib.h>

enum { RESAMPLES = 10000 };

static Point last_point(const Curve *curve) {
    return curve->points[curve->count - 1];
}

static json_t *score_group(const Groups *groups, const Group *group) {
    double *values = memory_new((size_t)group->count + RESAMPLES, sizeof *values);
    json_t *seeds = json_array();
    json_t *finals = json_array();
    json_t *ends = json_array();
    for (int i = 0; i < group->count; i++) {
        values[i] = last_point(group->curves[i]).y;
        json_array_append_new(seeds, json_string(group->curves[i]->seed));
        json_array_append_new(finals, json_real(values[i]));
        json_array_append_new(ends, json_real(last_point(group->curves[i]).x));
    }
    const Estimate e = statistics_mean(values, group->count, BAND_CI, values + group->count, RESAMPLES);
    free(values);
    return json_pack("{ss ss si sf sf sf so so so}", "task", groups->tasks[group->task], "label",
                     groups->labels[group->label], "runs", group->count, "mean", e.centre, "low", e.low,
                     "high", e.high, "seeds", seeds, "values", finals, "at", ends);
}

static json_t *score_label(const Groups *groups, int label, const int *labels_in_task) {
    double *values = nullptr;
    size_t capacity = 0;
    int sizes[MAX_TASKS];
    int count = 0;
    json_t *tasks = json_array();
    for (const Group *group = groups->items; group < groups->items + groups->count; group++) {
        if (group->label != label || labels_in_task[group->task] < groups->label_count) continue;
        values = memory_reserve(values, &capacity, (size_t)count + (size_t)group->count, sizeof *values);
        for (int i = 0; i < group->count; i++) values[count++] = last_point(group->curves[i]).y;
        sizes[json_array_size(tasks)] = group->count;
        json_array_append_new(tasks, json_string(groups->tasks[group->task]));
    }
    const Estimate e = statistics_interquartile_mean(values, sizes, (int)json_array_size(tasks), RESAMPLES);
    free(values);
    return json_pack("{ss so si sf sf sf}", "label", groups->labels[label], "tasks", tasks, "runs", count,
                     "iqm", e.centre, "low", e.low, "high", e.high);
}

json_t *scores_compute(const Groups *groups, const char *metric, const char *x) {
    json_t *scores = json_array();
    int labels_in_task[MAX_TASKS] = {0};
    int shared = 0; // labels are compared on the tasks that all of them have
    for (const Group *group = groups->items; group < groups->items + groups->count; group++) {
        json_array_append_new(scores, score_group(groups, group));
        shared += ++labels_in_task[group->task] == groups->label_count;
    }
    json_t *across = json_array();
    for (int label = 0; shared > 1 && label < groups->label_count; label++)
        json_array_append_new(across, score_label(groups, label, labels_in_task));
    return json_pack("{ss ss so so}", "metric", metric, "x", x, "scores", scores, "iqm", across);
}

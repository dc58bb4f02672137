#include "learner/records.h"

#include <math.h>
#include <stdlib.h>

struct Records {
    const Plan *plan;
    const Broadcast *broadcast;
    Folder *folder;
    Progress *progress;
    json_t *lines;   // not yet written, oldest first
    json_t *awaited; // the versions whose lines lack their evaluation, oldest first
    int64_t written, best_member;
    double best_return;
};

Records *records_new(const Plan *plan, const Broadcast *broadcast, Folder *folder, Progress *progress) {
    const Records records = {plan, broadcast, folder, progress, json_array(), json_array(), -1, 0, -INFINITY};
    return memory_copy(&records, sizeof records);
}

void records_destroy(Records **records) {
    if (!*records) return;
    json_decref((*records)->lines);
    json_decref((*records)->awaited);
    free(*records);
    *records = nullptr;
}

static int64_t frames_of(const json_t *line) {
    return json_integer_value(json_object_get(line, "frames"));
}

// nullptr if there is none.
static json_t *line_of(const Records *r, int64_t version) {
    for (size_t i = 0; i < json_array_size(r->lines); i++)
        if (frames_of(json_array_get(r->lines, i)) == plan_frames(r->plan, version))
            return json_array_get(r->lines, i);
    return nullptr;
}

void records_keep(Records *r, State *state, Evaluations *evaluations) {
    state_keep_json(state, "records.lines", &r->lines);
    state_keep_json(state, "records.awaited", &r->awaited);
    state_keep_count(state, "records.written", &r->written, -1, INT64_MAX);
    state_keep_count(state, "records.best_member", &r->best_member, 0, r->plan->members - 1);
    state_keep_count(state, "records.eval_frames", &r->progress->eval_frames, -1, INT64_MAX);
    state_keep(state, "records.eval_return", DTYPE_F64, &r->progress->eval_return, 1);
    state_keep(state, "records.best_return", DTYPE_F64, &r->best_return, 1);
    for (size_t i = 0; state_restoring(state) && i < json_array_size(r->awaited); i++) {
        const int64_t version = json_integer_value(json_array_get(r->awaited, i));
        if (i < MAX_OPEN_EVALUATIONS && broadcast_holds_average(r->broadcast, version) && line_of(r, version))
            evaluations_open(evaluations, version);
        else
            state_reject(state, "records.awaited");
    }
}

int64_t records_written(const Records *r) {
    return r->written;
}

void records_add_line(Records *r, json_t *line, int64_t version) {
    json_unpack(line, "{s?F}", "train_return", &r->progress->train_return);
    json_array_append_new(r->lines, line);
    if (plan_evaluates(r->plan, version)) json_array_append_new(r->awaited, json_integer(version));
}

static void save(const Records *r, int64_t which, int64_t version) {
    folder_write_policy(r->folder, which,
                        broadcast_encode_average(r->broadcast, version, (int)r->best_member));
}

void records_save_newest(Records *r) {
    save(r, POLICY_LATEST, broadcast_newest(r->broadcast));
}

// Episode e is played by member e % members.
void records_add_evaluation(Records *r, const EvaluationResult *result) {
    const int episodes = r->plan->eval_episodes;
    const int members = r->plan->members;
    json_t *returns = json_array();
    json_t *member_returns = json_array();
    double mean = 0;
    for (int e = 0; e < episodes; e++) {
        json_array_append_new(returns, json_real(result->returns[e]));
        mean += result->returns[e] / episodes;
    }
    double best = -INFINITY;
    for (int m = 0; m < members; m++) {
        double total = 0;
        int count = 0;
        for (int e = m; e < episodes; e += members, count++) total += result->returns[e];
        json_array_append_new(member_returns, json_real(total / count));
        if (total / count > best) r->best_member = m;
        best = fmax(best, total / count);
    }
    json_object_update_new(line_of(r, result->version),
                           json_pack("{sf so so si}", "eval_return", mean, "eval_returns", returns,
                                     "eval_member_returns", member_returns, "eval_faults", result->faults));
    json_array_remove(r->awaited, 0);
    r->progress->eval_return = mean;
    r->progress->eval_frames = plan_frames(r->plan, result->version);

    save(r, POLICY_LATEST, result->version);
    if (mean > r->best_return) save(r, POLICY_BEST, result->version);
    if (plan_keeps_policy(r->plan, result->version)) save(r, r->progress->eval_frames, result->version);
    r->best_return = fmax(r->best_return, mean);
}

void records_flush(Records *r, bool all) {
    const json_t *awaited = all ? nullptr : json_array_get(r->awaited, 0);
    const int64_t end = awaited ? plan_frames(r->plan, json_integer_value(awaited)) : INT64_MAX;
    while (json_array_size(r->lines) > 0 && frames_of(json_array_get(r->lines, 0)) < end) {
        const json_t *line = json_array_get(r->lines, 0);
        r->written = frames_of(line);
        folder_write_line(r->folder, line);
        json_array_remove(r->lines, 0);
    }
}

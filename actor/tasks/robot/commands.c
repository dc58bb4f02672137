#include "actor/tasks/robot/commands.h"

#include "actor/tasks/robot/expression.h"

#include <stdlib.h>

struct Goal {
    Value value;
    Range *ranges; // one for each number
    Range every;   // seconds
    double zero;   // the chance that it is all zeros
    double widen;
    ptrdiff_t mocap; // the body that is moved there, or -1
    int64_t due;
};

static bool read_body(Goal *goal, const Node *node, const mjModel *model, Error *error) {
    int body = 0;
    if (!part_read(&body, model, mjOBJ_BODY, node, error)) return false;
    goal->mocap = model->body_mocapid[body];
    return !node || (goal->mocap >= 0 && goal->value.size == 3) ||
           node_refuse(node, error, "a command can move a body that has mocap=\"true\", if it has 3 numbers");
}

static json_t *explain(const Goal *goal, const char *name) {
    json_t *ranges = json_array();
    for (int i = 0; i < goal->value.size; i++)
        json_array_append_new(ranges, json_pack("[ff]", goal->ranges[i].low, goal->ranges[i].high));
    return json_pack("{s{ss so}}", name, "is", "a command, which you choose", "trained_within", ranges);
}

static bool read_goal(Goal *goal, const Node *node, Program *program, Error *error) {
    const Node *ranges = nullptr;
    if (!read_entry(node, KEYS("range", "every", "zero", "widen", "body"), &ranges, error)) return false;
    bool several = false;
    for (int i = 0; ranges->kind == NODE_LIST && i < ranges->count; i++)
        several |= ranges->items[i].kind == NODE_LIST;
    const int size = several ? ranges->count : 1;
    if (!program_reserve(program, size, &goal->value, error)) return node_blame(node, error);
    goal->ranges = memory_new((size_t)size, sizeof(Range));
    for (int i = 0; i < size; i++)
        if (!read_range(several ? &ranges->items[i] : ranges, -LARGEST, LARGEST, &goal->ranges[i], error))
            return false;
    goal->every = (Range){LARGEST, LARGEST};
    return read_range(node_find(node, "every"), 0, LARGEST, &goal->every, error) &&
           read_number(node_find(node, "zero"), 0, 1, &goal->zero, error) &&
           read_number(node_find(node, "widen"), 0, 1e12, &goal->widen, error) &&
           read_body(goal, node_find(node, "body"), program->model, error) &&
           expression_define(program, node, goal->value, explain(goal, node->key), error);
}

bool commands_read(Commands *commands, const Node *node, Program *program, Error *error) {
    if (!read_names(node, error)) return false;
    commands->count = list_length(node);
    commands->items = memory_new((size_t)commands->count, sizeof(Goal));
    for (int i = 0; i < commands->count; i++)
        if (!read_goal(&commands->items[i], &node->items[i], program, error)) return false;
    return true;
}

void commands_clear(Commands *commands) {
    for (int i = 0; i < commands->count; i++) free(commands->items[i].ranges);
    free(commands->items);
}

static void draw(Goal *goal, uint64_t key, const Moment *now, double *value) {
    goal->due = chance_next(goal->every, key, 0, now);
    const bool zero = chance_within((Range){0, 1}, key, 1) < goal->zero;
    for (int i = 0; i < goal->value.size; i++) {
        const Range whole = goal->ranges[i];
        const Range range = chance_widen(whole, (whole.low + whole.high) / 2, goal->widen, now);
        value[i] = zero ? 0 : chance_within(range, key, 2 + i);
    }
}

bool commands_draw(Commands *commands, const Program *program, mjData *data) {
    const Moment *now = program->now;
    bool drawn = false;
    for (int i = 0; i < commands->count; i++) {
        Goal *goal = &commands->items[i];
        if (now->frame > 0 && now->frame < goal->due) continue;
        double *value = program_at(program, goal->value);
        draw(goal, chance_key(now, CHANCE_COMMAND, i), now, value);
        if (goal->mocap >= 0) mju_copy3(data->mocap_pos + 3 * goal->mocap, value);
        drawn = true;
    }
    return drawn;
}

// The operations as tasks, but for products and dense layers.
#include "learner/compute/cuda/ops.h"

// There is one lane.
static void sync_lanes(Lane *) {}

static Task elementwise(TaskKind kind, Operands operands) {
    return (Task){
        .kind = kind, .tiling = tiling_by_rows(operands.out, 1, WARP * OCTET), .operands = operands};
}

static void add_simple(Lane *lane, Task task) {
    const Operands *o = &task.operands;
    ADD_TASK(tape_begin(lane), task, {o->out, WRITES_OWN}, {o->first, READS_OWN}, {o->second, READS_OWN});
}

// The task leaves `parts` rows for each member, which are then added to `to`.
static void give_stats(Tape *tape, Task *task, Tensor to, int parts) {
    task->stats = tape_scratch(tape, false, to.members, parts, to.cols);
}

static void collect_stats(Tape *tape, const Task *task, Tensor to, float scale) {
    add_reductions(tape, &(Reduction){to, task->stats, scale, true}, 1);
}

static int tiles_of_member(const Task *task) {
    return tile_count(&task->tiling) / task->tiling.members;
}

static void copy(Lane *lane, Tensor to, Tensor from) {
    add_combination(tape_begin(lane), (Fold){to, from, 0, 1, 1, false}, from);
}

static void sum(Lane *lane, Tensor to, Tensor from, float scale) {
    add_combination(tape_begin(lane), (Fold){to, from, from.member_stride, from.members, scale, false}, from);
}

static void transpose(Lane *lane, Tensor to, Tensor from, Tensor addend) {
    const Task task = {.kind = TASK_transpose,
                       .tiling = tiling_exact(to, 1, TRANSPOSE_SIDE, TRANSPOSE_SIDE),
                       .operands = {to, from, .second = addend}};
    ADD_TASK(tape_begin(lane), task, {to, WRITES}, {from, READS}, {addend, READS});
}

static void add_squares(Lane *lane, Tensor total, Tensor x) {
    Tape *tape = tape_begin(lane);
    Task task = elementwise(TASK_squares, (Operands){x, .first = x});
    give_stats(tape, &task, total, tiles_of_member(&task));
    ADD_TASK(tape, task, {task.stats, WRITES}, {x, READS_OWN});
    collect_stats(tape, &task, total, 1);
}

static void softmax(Lane *lane, Tensor y, Tensor x, float scale) {
    add_simple(lane, (Task){.kind = TASK_softmax,
                            .tiling = tiling_along_rows(y, OCTET),
                            .operands = {y, x, .scale = scale}});
}

static void softmax_backward(Lane *lane, Tensor dx, Tensor dy, Tensor y, float scale) {
    add_simple(lane, (Task){.kind = TASK_softmax_backward,
                            .tiling = tiling_along_rows(y, OCTET),
                            .operands = {dx, dy, y, .scale = scale}});
}

static void squash(Lane *lane, Tensor action, Tensor raw, Tensor noise, float sigma) {
    add_simple(lane, elementwise(TASK_squash, (Operands){action, raw, noise, .scale = sigma}));
}

static void squash_backward(Lane *lane, Tensor gradient, Tensor raw) {
    add_simple(lane, elementwise(TASK_squash_backward, (Operands){gradient, .first = raw}));
}

static void saturation(Lane *lane, Tensor draw, Tensor raw, Tensor scores, float weight, Tensor stats) {
    Tape *tape = tape_begin(lane);
    Task task = elementwise(TASK_saturation, (Operands){draw, raw, scores, .scale = weight});
    give_stats(tape, &task, stats, tiles_of_member(&task));
    ADD_TASK(tape, task, {draw, WRITES_OWN}, {task.stats, WRITES}, {raw, READS_OWN}, {scores, READS});
    collect_stats(tape, &task, stats, 1);
}

static void score(Lane *lane, Tensor scores, Tensor output, float slope) {
    const Task task = {.kind = TASK_score,
                       .tiling = tiling_by_rows(output, 1, WIDEST_TILE),
                       .operands = {scores, output, .scale = slope}};
    ADD_TASK(tape_begin(lane), task, {scores, WRITES_OWN}, {output, slope != 0 ? WRITES_OWN : READS_OWN});
}

static void td_loss(Lane *lane, const TdLoss *loss) {
    Tape *tape = tape_begin(lane);
    Task task = {
        .kind = TASK_td_loss, .tiling = tiling_by_rows(loss->output, 1, WIDEST_TILE), .td_loss = *loss};
    give_stats(tape, &task, loss->stats, loss->output.rows);
    ADD_TASK(tape, task, {loss->output, WRITES_OWN}, {task.stats, WRITES_OWN}, {loss->next_scores, READS},
             {loss->reward, READS}, {loss->discount, READS});
    collect_stats(tape, &task, loss->stats, 1 / (float)loss->output.rows);
}

static void dynamics_loss(Lane *lane, Tensor predicted, Tensor changes, float weight, Tensor stats) {
    Tape *tape = tape_begin(lane);
    Task task = {.kind = TASK_dynamics_loss,
                 .tiling = tiling_exact(predicted, 1, predicted.rows, 1),
                 .operands = {predicted, changes, .scale = weight}};
    stats = tensor_cols(stats, STAT_DYNAMICS_LOSS, 1);
    give_stats(tape, &task, stats, predicted.cols);
    ADD_TASK(tape, task, {predicted, WRITES}, {task.stats, WRITES}, {changes, READS});
    collect_stats(tape, &task, stats, 1);
}

static void gaussian(Lane *lane, const Gaussian *g) {
    const Task task = {.kind = TASK_gaussian, .tiling = tiling_along_rows(g->noise, 1), .gaussian.draw = *g};
    ADD_TASK(tape_begin(lane), task, {g->action, WRITES_OWN}, {g->log_density, WRITES_OWN},
             {g->output, READS_OWN}, {g->noise, READS_OWN});
}

static void soft_value(Lane *lane, const SoftValue *v) {
    Tape *tape = tape_begin(lane);
    const bool is_loss = !tensor_present(v->values);
    Task task = {
        .kind = TASK_soft_value, .tiling = tiling_by_rows(v->log_density, 1, OCTET), .soft_value = *v};
    if (is_loss) give_stats(tape, &task, v->stats, v->outputs.rows);
    ADD_TASK(tape, task, {v->values, WRITES_OWN}, {task.stats, WRITES_OWN},
             {v->outputs, is_loss ? WRITES : READS}, {v->log_density, READS_OWN},
             {v->log_temperature, READS});
    if (is_loss) collect_stats(tape, &task, v->stats, 1);
}

static void gaussian_backward(Lane *lane, const Gaussian *g, const GaussianGradient *gradient) {
    Tape *tape = tape_begin(lane);
    const Task task = {.kind = TASK_gaussian_backward,
                       .tiling = tiling_along_rows(g->noise, 1),
                       .stats = tape_scratch(tape, false, 1, g->noise.rows, STAT_COUNT + 1),
                       .gaussian = {*g, *gradient}};
    ADD_TASK(tape, task, {g->output, WRITES_OWN}, {task.stats, WRITES_OWN}, {g->noise, READS_OWN},
             {g->log_density, READS_OWN}, {gradient->actions, READS}, {gradient->log_temperature, READS});
    const Reduction sums[] = {
        {gradient->stats, tensor_cols(task.stats, 0, STAT_COUNT), 1, true},
        {gradient->dlog_temperature, tensor_cols(task.stats, STAT_DLOG_TEMPERATURE, 1), 1, false}};
    add_reductions(tape, sums, COUNT(sums));
}

// In slices, each of which can go as soon as its own gradients are there.
static void adam(Lane *lane, const Adam *whole) {
    enum { SLICE = 1 << 20, MOST_SLICES = 16 };
    Tape *tape = tape_begin(lane);
    const Tensor rates = tape_scratch(tape, false, 1, 1, 2);
    Task task = {.kind = TASK_rates,
                 .tiling = tiling_by_rows(rates, 1, OCTET),
                 .adam = {*whole, (AdamRates *)rates.data}};
    ADD_TASK(tape, task, {rates, WRITES});

    const int size = whole->value.cols;
    const int step =
        (int)round_up(max_of(SLICE / whole->value.members, divide_up(size, MOST_SLICES)), WIDEST_TILE);
    task.kind = TASK_adam;
    for (int first = 0; first < size; first += step) {
        Adam *a = &task.adam.step;
        *a = adam_columns(*whole, first, (int)min_of(step, size - first));
        task.tiling = tiling_by_rows(a->value, 1, WIDEST_TILE);
        ADD_TASK(tape, task, {a->value, WRITES}, {a->mean, WRITES}, {a->square, WRITES}, {a->target, WRITES},
                 {a->gradient, READS}, {rates, READS});
    }
}

static void sample(Lane *lane, const Sample *s) {
    Task task = {.kind = TASK_sample, .tiling = tiling_along_rows(s->observation, 2), .sample = *s};
    ADD_TASK(tape_begin(lane), task, {s->observation, WRITES_OWN}, {s->action, WRITES_OWN},
             {s->reward, WRITES_OWN}, {s->discount, WRITES_OWN}, {s->next_observation, WRITES_OWN},
             {s->change, WRITES_OWN});
}

static void normal(Lane *lane, Tensor out, uint64_t key, int first_member) {
    if (!tensor_present(out)) return;
    out = tensor_reshape(out, 1, out.rows * out.cols);
    add_simple(lane, (Task){.kind = TASK_normal,
                            .tiling = tiling_exact(out, 1, 1, 2 * THREADS),
                            .operands = {out, .first_member = first_member, .key = key}});
}

static void subset(Lane *lane, Tensor to, Tensor from, uint64_t key) {
    ADD_TASK(tape_begin(lane), elementwise(TASK_subset, (Operands){to, from, .key = key}), {to, WRITES_OWN},
             {from, READS});
}

const Ops cuda_ops = {
    .sync = sync_lanes,
    .copy = copy,
    .sum = sum,
    .transpose = transpose,
    .add_squares = add_squares,
    .product = cuda_product,
    .dense = cuda_dense,
    .dense_backward = cuda_dense_backward,
    .softmax = softmax,
    .softmax_backward = softmax_backward,
    .squash = squash,
    .squash_backward = squash_backward,
    .saturation = saturation,
    .score = score,
    .td_loss = td_loss,
    .dynamics_loss = dynamics_loss,
    .gaussian = gaussian,
    .soft_value = soft_value,
    .gaussian_backward = gaussian_backward,
    .adam = adam,
    .sample = sample,
    .normal = normal,
    .subset = subset,
};

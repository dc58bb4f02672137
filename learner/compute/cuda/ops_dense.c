// Products and dense layers, as tasks.
#include "learner/compute/cuda/ops.h"

static Task product_task(const Tape *tape, Product p) {
    return (Task){.kind = tape->precision == PRECISION_BF16 ? TASK_product : TASK_exact_product,
                  .tiling = tiling_for_product(&p),
                  .product = p};
}

static void add_product(Tape *tape, Product p) {
    ADD_TASK(tape, product_task(tape, p), {p.out, WRITES_OWN},
             {p.a, p.flags & TRANSPOSE_A ? READS : READS_OWN}, {p.b, READS}, {p.bias, READS});
}

void cuda_product(Lane *lane, Tensor out, Tensor a, Tensor b, int flags) {
    add_product(tape_begin(lane), (Product){.out = out, .a = a, .b = b, .flags = flags});
}

static int group_count(const Dense *d) {
    return tensor_present(d->bias) ? d->bias.rows : 1;
}

static Tiling layer_tiling(const Dense *d) {
    return tiling_by_rows(d->y, group_count(d), d->norm == NORM_NONE ? WARP * OCTET : WIDEST_TILE);
}

// The library adds a bias only to one form, in whole chunks.
static bool product_can_finish(const Tape *tape, const Dense *d, Product p) {
    const Task task = product_task(tape, p);
    return d->norm == NORM_NONE && d->activation != ACTIVATION_GELU && group_count(d) == 1 &&
           !tensor_present(d->residual) &&
           (task_is_small(&task) || d->y.cols < WARP ||
            (d->y.cols % OCTET == 0 && !(d->y.data && d->y.half)));
}

void cuda_dense(Lane *lane, const Dense *d) {
    Tape *tape = tape_begin(lane);
    const Product whole = {
        .out = d->y, .a = d->x, .b = d->weight, .bias = d->bias, .relu = d->activation == ACTIVATION_RELU};
    if (product_can_finish(tape, d, whole)) {
        add_product(tape, whole);
        return;
    }
    // Rounding before a ReLU would move its kink. GELU has none, and the widest rows.
    const bool half = d->activation == ACTIVATION_GELU && !d->y.data;
    const Tensor product = tape_scratch(tape, half, d->y.members, d->x.rows, d->y.cols);
    add_product(tape, (Product){.out = product, .a = d->x, .b = d->weight});
    const Task task = {.kind = TASK_finish, .tiling = layer_tiling(d), .finish = {*d, product}};
    ADD_TASK(tape, task, {d->y, WRITES_OWN}, {d->saved, WRITES_OWN}, {d->inverse_deviation, WRITES_OWN},
             {product, READS_OWN}, {d->residual, READS_OWN}, {d->bias, READS}, {d->gain, READS},
             {d->shift, READS});
}

// Back to the product, into `dproduct` if that is present, and to all parameters but the weights.
static void add_unfinish(Tape *tape, const Dense *d, const DenseGradient *g, Tensor dproduct) {
    Task task = {.kind = TASK_unfinish,
                 .tiling = layer_tiling(d),
                 .unfinish = {*d, g->y, dproduct, .dresidual = g->residual}};
    Unfinish *u = &task.unfinish;
    if (d->activation != ACTIVATION_RELU) u->dense.y = NO_TENSOR;

    const int bands = task.tiling.groups * task.tiling.row_tiles;
    const Tensor wanted[MAX_FOLDS] = {g->bias, g->gain, g->shift};
    Tensor *const parts[MAX_FOLDS] = {&u->dbias, &u->dgain, &u->dshift};
    Reduction reductions[MAX_FOLDS];
    int count = 0;
    for (int i = 0; i < MAX_FOLDS; i++) {
        *parts[i] = wanted[i];
        if (!tensor_present(wanted[i]) || wanted[i].rows == bands) continue;
        *parts[i] = tape_scratch(tape, false, d->y.members, bands, d->y.cols);
        reductions[count++] = (Reduction){wanted[i], *parts[i], 1, false};
    }
    ADD_TASK(tape, task, {dproduct, WRITES_OWN}, {g->residual, WRITES_OWN}, {u->dbias, WRITES},
             {u->dgain, WRITES}, {u->dshift, WRITES}, {g->y, READS_OWN}, {u->dense.y, READS_OWN},
             {d->saved, READS_OWN}, {d->inverse_deviation, READS_OWN}, {d->gain, READS});
    if (count > 0) add_reductions(tape, reductions, count);
}

// Where every group met all of x.
static Tensor add_up_groups(Tape *tape, const Dense *d, Tensor each) {
    const Tensor sum = tape_scratch(tape, d->x.half != nullptr, each.members, d->x.rows, each.cols);
    add_combination(tape, (Fold){sum, each, sum.rows * each.row_stride, group_count(d), 1, false}, each);
    return sum;
}

static bool same_start(Tensor a, Tensor b) {
    return a.data ? a.data == b.data : a.half == b.half;
}

// A layer with nothing after its bias has y's gradient for its product's, and the products need not wait.
static Tensor back_to_product(Tape *tape, const Dense *d, const DenseGradient *g) {
    const bool repeated = d->x.rows < d->y.rows;
    const Task forward = product_task(tape, (Product){.out = d->y, .a = d->x, .b = d->weight});
    const bool right_form = g->y.half || !d->x.half || task_is_small(&forward);
    if (d->norm == NORM_NONE && d->activation == ACTIVATION_NONE && !repeated && right_form &&
        !same_start(g->x, g->y)) {
        if (tensor_present(g->bias) || tensor_present(g->residual)) add_unfinish(tape, d, g, NO_TENSOR);
        return g->y;
    }
    const Tensor dproduct = tape_scratch(tape, d->x.half && !repeated, d->y.members, d->y.rows, d->y.cols);
    add_unfinish(tape, d, g, dproduct);
    return repeated ? add_up_groups(tape, d, dproduct) : dproduct;
}

void cuda_dense_backward(Lane *lane, const Dense *d, const DenseGradient *g) {
    Tape *tape = tape_begin(lane);
    const Tensor dproduct = back_to_product(tape, d, g);
    if (tensor_present(g->x))
        add_product(tape, (Product){.out = g->x,
                                    .a = dproduct,
                                    .b = tensor_rows(d->weight, d->x.cols - g->x.cols, g->x.cols),
                                    .flags = TRANSPOSE_B | (g->accumulate_x ? ACCUMULATE : 0)});
    if (tensor_present(g->weight))
        add_product(tape, (Product){.out = g->weight, .a = d->x, .b = dproduct, .flags = TRANSPOSE_A});
}

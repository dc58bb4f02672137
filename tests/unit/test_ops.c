// One harness for the operations: each scenario runs at seeded, odd sizes on every device, instruction set
// and precision that this machine has, between guard values, and must leave what the portable fp32 kernels
// leave. The oracle tests then tie those to PyTorch.
#include "common/numbers.h"
#include "learner/compute/bf16.h"
#include "learner/compute/compute.h"
#include "learner/compute/cpu/lane.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TENSORS = 16, MEMORY = 256 << 20, GUARD = 64, GUARD_BYTE = 0x7f };

typedef struct Bench Bench;
struct Bench {
    Compute *compute;
    char *memory; // on the device
    size_t used;
    bool large; // one of the sizes is
    void (*scenario)(Bench *bench);
    Lane *lane;
    uint64_t seed;
    Tensor tensors[MAX_TENSORS];
    int count;
};

#define DO(bench, op, ...) (bench)->compute->ops->op((bench)->lane, __VA_ARGS__)

static size_t elements(Tensor t) {
    return (size_t)t.members * (size_t)t.rows * (size_t)t.cols;
}

static void *guarded(Bench *b, size_t bytes) {
    char *start = b->memory + b->used;
    const size_t all = (size_t)round_up((int64_t)bytes, GUARD) + GUARD + GUARD;
    void *guards = memset(memory_new(all, 1), GUARD_BYTE, all);
    b->used += all;
    assert_true(b->used <= MEMORY);
    b->compute->upload(b->compute, start, guards, all);
    free(guards);
    return start + GUARD;
}

static void *on_device(Bench *b, const void *values, size_t bytes) {
    void *copy = guarded(b, bytes);
    b->compute->upload(b->compute, copy, values, bytes);
    return copy;
}

static void assert_guarded(Compute *compute, const void *data, size_t bytes) {
    unsigned char guards[2][GUARD];
    if (!data) return;
    compute->download(compute, guards[0], (const char *)data - GUARD, GUARD);
    compute->download(compute, guards[1], (const char *)data + bytes, GUARD);
    for (int i = 0; i < GUARD; i++) assert_true(guards[0][i] == GUARD_BYTE && guards[1][i] == GUARD_BYTE);
}

// Random values that bf16 holds exactly. An `operand` is in bf16 alone where products take that.
static Tensor make(Bench *b, bool operand, int members, int rows, int cols) {
    Tensor t = {.members = members,
                .rows = rows,
                .cols = cols,
                .member_stride = (ptrdiff_t)rows * cols,
                .row_stride = cols};
    if (operand && b->compute->bf16)
        t.half = guarded(b, elements(t) * sizeof(uint16_t));
    else
        t.data = guarded(b, elements(t) * sizeof(float));
    float *values = memory_new(elements(t), sizeof(float));
    for (size_t i = 0; i < elements(t); i++) values[i] = bf16_to_float(bf16_from_float(pick_real(&b->seed)));
    compute_write(b->compute, t, values);
    free(values);
    return b->tensors[b->count++] = t;
}

static Tensor like(Bench *b, bool operand, Tensor t) {
    return tensor_present(t) ? make(b, operand, t.members, t.rows, t.cols) : t;
}

static bool toss(Bench *b) {
    return pick(&b->seed, 0, 1);
}

// Often a whole number of vectors. A GPU cuts long rows, and treats very few rows apart.
static int some(Bench *b) {
    if (b->large && toss(b)) {
        b->large = false;
        return toss(b) ? 8 * pick(&b->seed, 17, 300) : pick(&b->seed, 129, 2400);
    }
    if (pick(&b->seed, 0, 9) == 0) return pick(&b->seed, 1, 4);
    return toss(b) ? 16 * pick(&b->seed, 1, 4) : pick(&b->seed, 1, 70);
}

static void dense_scenario(Bench *b) {
    const int members = pick(&b->seed, 1, 3);
    const int groups = pick(&b->seed, 1, 3);
    const int rows = some(b);
    const int in = some(b);
    const int out = 16 + some(b);
    const bool operands = toss(b);
    Dense d = {.norm = (Norm)pick(&b->seed, NORM_NONE, NORM_LAYER)};
    d.activation = toss(b) ? ACTIVATION_RELU : ACTIVATION_NONE;
    if (d.norm == NORM_NONE && toss(b)) d.activation = ACTIVATION_GELU;
    const int x_members = toss(b) ? members : 1;
    d.x = make(b, operands, x_members, toss(b) ? rows : groups * rows, in);
    d.weight = make(b, operands, members, in, out);
    d.bias = make(b, false, members, groups, out);
    if (d.norm == NORM_LAYER) d.gain = make(b, false, members, 1, out);
    d.shift = like(b, false, d.gain);
    d.y = make(b, operands, members, groups * rows, out);
    if (toss(b)) d.residual = like(b, false, d.y);
    d.saved = like(b, operands, d.y);
    if (d.norm != NORM_NONE) d.inverse_deviation = make(b, false, members, groups * rows, 1);
    DO(b, dense, &d);

    DenseGradient g = {.y = like(b, false, d.y), .accumulate_x = toss(b)};
    g.x = make(b, false, members, d.x.rows, pick(&b->seed, 1, in));
    g.weight = like(b, false, d.weight);
    g.bias = like(b, false, d.bias);
    g.gain = like(b, false, d.gain);
    g.shift = like(b, false, d.shift);
    g.residual = like(b, false, d.residual);
    DO(b, dense_backward, &d, &g);
}

static void matrix_scenario(Bench *b) {
    const int members = pick(&b->seed, 1, 3);
    const int size[] = {some(b), some(b), some(b)};
    const int flags = pick(&b->seed, 0, TRANSPOSE_A | TRANSPOSE_B | ACCUMULATE);
    const bool ta = flags & TRANSPOSE_A;
    const bool tb = flags & TRANSPOSE_B;
    const Tensor x = make(b, toss(b), members, size[ta], size[!ta]);
    const Tensor y = make(b, toss(b), members, size[1 + tb], size[2 - tb]);
    const Tensor product = make(b, !(flags & ACCUMULATE) && toss(b), members, size[0], size[2]);
    DO(b, product, product, x, y, flags);
    const Tensor addend = make(b, false, 1, x.cols, x.rows);
    DO(b, transpose, make(b, false, members, x.cols, x.rows), x, addend);
    DO(b, sum, like(b, false, tensor_member(y, 0)), y, 0.5F);
    DO(b, add_squares, make(b, false, members, 1, 1), y);
    DO(b, copy, tensor_cols(like(b, true, y), y.cols / 2, y.cols - y.cols / 2), tensor_member(y, 0));
}

static Tensor any_matrix(Bench *b) {
    const int size[] = {pick(&b->seed, 1, 3), some(b), some(b)};
    return make(b, false, size[0], size[1], size[2]);
}

static void attention_scenario(Bench *b) {
    const Tensor x = any_matrix(b);
    const Tensor y = like(b, true, x);
    const Tensor dy = like(b, false, x);
    DO(b, softmax, y, x, 3);
    DO(b, copy, x, NO_TENSOR); // it may have been overwritten
    DO(b, softmax_backward, like(b, true, x), dy, y, 3);
}

static void action_scenario(Bench *b) {
    const Tensor raw = any_matrix(b);
    const Tensor noise = like(b, false, raw);
    const Tensor gradient = like(b, false, raw);
    const Tensor scores = like(b, false, tensor_cols(raw, 0, 1));
    DO(b, squash, like(b, true, raw), raw, noise, 0.5F);
    DO(b, squash_backward, gradient, raw);
    DO(b, saturation, gradient, raw, scores, 100, make(b, false, raw.members, 1, STAT_COUNT));
}

static void value_scenario(Bench *b) {
    const int rows = some(b);
    const int bins = toss(b) ? 1 : 8 + some(b) % 1000;
    TdLoss loss = {.output = make(b, false, 2, 2 * rows, bins), .first_critic = 1};
    loss.scale = on_device(b, &(ValueScale){-1, 0.1}, sizeof(ValueScale));
    loss.next_scores = make(b, false, 3, 2 * rows, 1);
    loss.reward = make(b, false, 1, rows, 1);
    loss.discount = make(b, false, 1, rows, 1);
    loss.stats = make(b, false, 2, 1, STAT_COUNT);
    loss.mean_target = toss(b);
    loss.optimism = pick_real(&b->seed);
    const Tensor output = like(b, false, loss.output);
    DO(b, td_loss, &loss);
    DO(b, score, make(b, false, 2, 2 * rows, 1), output, -2);
}

static void dynamics_scenario(Bench *b) {
    const int rows = some(b);
    const Tensor changes = make(b, false, 1, rows, some(b));
    const Tensor predicted = make(b, false, 2, rows, changes.cols);
    DO(b, dynamics_loss, predicted, changes, (float)elements(changes), make(b, false, 2, 1, STAT_COUNT));
}

static void gaussian_scenario(Bench *b) {
    const int rows = some(b);
    const int actions = some(b);
    Gaussian g = {.output = make(b, false, 1, rows, 2 * actions)};
    DO(b, sum, g.output, g.output, toss(b) ? 1 : 4); // some deviations are then clamped
    g.noise = make(b, false, 1, rows, actions);
    g.action = like(b, true, g.noise);
    g.log_density = make(b, false, 1, rows, 1);
    DO(b, gaussian, &g);

    GaussianGradient gradient = {.target_entropy = -3, .share = 0.5F};
    gradient.actions = make(b, false, pick(&b->seed, 1, 3), rows, actions);
    gradient.log_temperature = make(b, false, 1, 1, 1);
    gradient.dlog_temperature = make(b, false, 1, 1, 1);
    gradient.stats = make(b, false, 1, 1, STAT_COUNT);
    DO(b, gaussian_backward, &g, &gradient);
}

static void soft_value_scenario(Bench *b) {
    const int rows = some(b);
    SoftValue value = {.outputs = make(b, false, pick(&b->seed, 1, 4), rows, 1), .share = 0.5F};
    value.log_density = make(b, false, 1, rows, 1);
    value.log_temperature = make(b, false, 1, 1, 1);
    value.mean = toss(b);
    if (toss(b)) value.values = like(b, false, value.log_density);
    value.stats = make(b, false, 1, 1, STAT_COUNT);
    DO(b, soft_value, &value);
}

static void subset_scenario(Bench *b) {
    const Tensor from = any_matrix(b);
    const Tensor to = make(b, true, pick(&b->seed, 1, from.members), from.rows, from.cols);
    DO(b, subset, to, from, b->seed);
}

static void sample_scenario(Bench *b) {
    enum { STREAMS = 3, CAPACITY = 20 };
    const int rows = some(b);
    Sample s = {.replay = {.capacity = CAPACITY, .streams = STREAMS, .observations = some(b)},
                .key = b->seed,
                .first_row = 7,
                .gamma = 0.9F};
    s.replay.actions = pick(&b->seed, 1, 40);
    s.return_steps = pick(&b->seed, 1, 4);
    s.recency = toss(b) ? 1 : 3;
    const int64_t written[STREAMS] = {2, CAPACITY, 47};
    const int size = s.replay.observations + s.replay.actions + 2;
    const Tensor rings = make(b, false, STREAMS, CAPACITY, size);
    for (int i = 0; i < STREAMS; i++)
        for (int r = 0; r < CAPACITY; r++) {
            const bool last = r % 7 == 4 || r == (written[i] - 1) % CAPACITY;
            const float step = r == 10 ? ROW_TERMINAL_STEP : ROW_STEP;
            b->compute->upload(b->compute, tensor_at(rings, i, r) + size - 1,
                               &(float){last ? ROW_OBSERVATION_ONLY : step}, sizeof(float));
        }
    s.replay.rows = rings.data;
    s.replay.written = on_device(b, written, sizeof written);
    s.replay.mean = make(b, false, 1, 1, s.replay.observations).data;
    s.replay.scale = make(b, false, 1, 1, s.replay.observations).data;
    s.observation = make(b, true, 1, rows, s.replay.observations);
    if (toss(b)) {
        s.action = make(b, true, 1, rows, s.replay.actions);
        s.reward = make(b, false, 1, rows, 1);
        s.discount = like(b, false, s.reward);
        s.next_observation = like(b, true, s.observation);
        if (toss(b)) s.change = like(b, false, s.observation);
    }
    DO(b, sample, &s);
    DO(b, normal, make(b, false, 2, rows, s.replay.actions), b->seed, 3);
}

static void adam_scenario(Bench *b) {
    Adam adam = {.value = make(b, false, 2, 1, some(b)),
                 .learning_rate = 0.1F,
                 .tau = 0.2F,
                 .step = 1,
                 .steps_per_iteration = 3};
    adam.gradient = make(b, false, 2, pick(&b->seed, 1, 3), adam.value.cols);
    adam.mean = like(b, false, adam.value);
    adam.square = like(b, false, adam.value);
    adam.target = like(b, false, adam.value);
    DO(b, copy, adam.square, NO_TENSOR);
    DO(b, adam, &adam);
}

static void run_lane(void *context, Lane *lane, int) {
    Bench *bench = context;
    bench->lane = lane;
    bench->scenario(bench);
}

static bool is_large(uint64_t seed) {
    return seed % 5 == 4;
}

static void run(Bench *b, void (*scenario)(Bench *), uint64_t seed) {
    *b = (Bench){.compute = b->compute,
                 .memory = b->memory,
                 .large = is_large(seed),
                 .scenario = scenario,
                 .seed = seed};
    Error error;
    if (!b->compute->run(b->compute, run_lane, b, 5, &error) || !b->compute->finish(b->compute, &error))
        assert_string_equal(error.message, "");
}

static double worst_error(const Bench *expected, const Bench *got, int *which) {
    double worst = 0;
    for (int i = 0; i < got->count; i++) {
        const size_t count = elements(got->tensors[i]);
        float *values = memory_new(2 * count, sizeof(float));
        compute_read(expected->compute, expected->tensors[i], values);
        compute_read(got->compute, got->tensors[i], values + count);
        double size = 1;
        double error = 0;
        for (size_t k = 0; k < count; k++) {
            size += values[k] * values[k];
            error += pow(values[k] - values[count + k], 2);
        }
        error = isnan(error) ? INFINITY : sqrt(error / size);
        if (error > worst) *which = i;
        worst = fmax(worst, error);
        free(values);
        assert_guarded(expected->compute, expected->tensors[i].data, count * sizeof(float));
        assert_guarded(got->compute, got->tensors[i].data, count * sizeof(float));
        assert_guarded(got->compute, got->tensors[i].half, count * sizeof(uint16_t));
    }
    return worst;
}

static Bench bench_new(const char *assignments) {
    Error error;
    Config config = config_of(assignments);
    Compute *compute = compute_new(&config, &error);
    if (!compute) print_message("%s\n", error.message);
    return (Bench){.compute = compute,
                   .memory = compute ? compute->allocate(compute, MEMORY, "tensors", &error) : nullptr};
}

static void compare(const char *assignments, uint64_t trials, double tolerance) {
    void (*const scenarios[])(Bench *) = {dense_scenario,    matrix_scenario,     attention_scenario,
                                          action_scenario,   value_scenario,      adam_scenario,
                                          gaussian_scenario, soft_value_scenario, subset_scenario,
                                          dynamics_scenario, sample_scenario};
    Bench got = bench_new(assignments);
    if (!got.compute) {
        skip();
        return;
    }
    Bench expected = bench_new("threads=1 isa=portable");
    if (!expected.compute) abort();
    int wrong = 0;
    for (int s = 0; s < COUNT(scenarios); s++)
        for (uint64_t seed = 0; seed < trials; seed++) {
            run(&expected, scenarios[s], seed);
            run(&got, scenarios[s], seed);
            int tensor = 0;
            const double error = worst_error(&expected, &got, &tensor);
            // The order of a long sum in fp32 matters more.
            if (error <= fmax(tolerance, is_large(seed) ? 5e-5 : 0)) continue;
            print_message("scenario %d, seed %d: tensor %d is off by %g\n", s, (int)seed, tensor, error);
            wrong++;
        }
    compute_destroy(&expected.compute);
    compute_destroy(&got.compute);
    assert_int_equal(wrong, 0);
}

TEST(avx2_agrees) {
    compare("threads=1 isa=avx2", 150, 1e-5);
}

TEST(avx512_agrees) {
    compare("threads=1 isa=avx512 precision=fp32", 150, 1e-5);
}

TEST(bf16_agrees) {
    compare("threads=1 precision=bf16", 150, 1e-2);
}

TEST(cuda_fp32_agrees) {
    compare("device=cuda precision=fp32", 60, 5e-5);
}

TEST(cuda_tf32_agrees) {
    compare("device=cuda precision=tf32", 20, 2e-3);
}

TEST(cuda_bf16_agrees) {
    compare("device=cuda precision=bf16", 60, 1e-2);
}

static void choose_two_of_five(void *context, Lane *lane, int) {
    float members[] = {0, 1, 2, 3, 4};
    cpu_ops_portable.subset(lane, (Tensor){context, nullptr, 2, 1, 1, 1, 1},
                            (Tensor){members, nullptr, 5, 1, 1, 1, 1}, 7);
}

TEST(iterations_choose_every_subset_equally_often) {
    Error error;
    Config config = config_of("threads=1 isa=portable");
    Compute *compute = compute_new(&config, &error);
    int counts[5][5] = {0};
    for (int iteration = 0; iteration < 20000; iteration++) {
        float chosen[2];
        assert_true(compute->run(compute, choose_two_of_five, chosen, iteration, &error));
        counts[(int)chosen[0]][(int)chosen[1]]++;
    }
    for (int i = 0; i < 5; i++)
        for (int j = 0; j < 5; j++) assert_near(counts[i][j], i < j ? 2000 : 0, i < j ? 170 : 0.5);
    compute_destroy(&compute);
}

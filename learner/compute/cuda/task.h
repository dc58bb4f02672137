// What the host tells the kernels. An operation is one or more tasks. A task is cut into tiles, which depend
// on nothing in each other, and a block of THREADS threads does a tile.
#pragma once

#include "learner/compute/formulas.h"

enum {
    THREADS = 256,
    WARP = 32,
    OCTET = 8,          // the columns that a thread holds
    PRODUCT_ROWS = 16,  // a product is done in parts of this many rows,
    PRODUCT_SIDE = 128, // and this many columns and this depth
    TRANSPOSE_SIDE = 32,
};

typedef enum {
#define TASK(name, shared) TASK_##name,
#include "learner/compute/cuda/tasks.def"
#undef TASK
    TASK_KINDS
} TaskKind;

// How [members, groups * rows, cols] is cut. No tile crosses a group. Within one, each row goes to a team of
// 2^team_shift threads.
typedef struct {
    int members, groups, rows, cols;
    int tile_rows, tile_cols;
    int row_tiles, col_tiles; // of a group
    int team_shift;
} Tiling;

typedef struct {
    int member, group;
    int band;      // its place among the member's rows of tiles
    int row, rows; // `row` counts from the member's first
    int col;
} Tile;

ANYWHERE int tile_count(const Tiling *t) {
    return t->members * t->groups * t->row_tiles * t->col_tiles;
}

ANYWHERE Tile tile_at(const Tiling *t, int index) {
    const int bands = t->groups * t->row_tiles;
    const int band = index / t->col_tiles % bands;
    const int group = band / t->row_tiles;
    const int row = band % t->row_tiles * t->tile_rows;
    return (Tile){index / t->col_tiles / bands,
                  group,
                  band,
                  group * t->rows + row,
                  t->rows - row < t->tile_rows ? t->rows - row : t->tile_rows,
                  index % t->col_tiles * t->tile_cols};
}

// to = scale * the sum of `count` tensors: `from`, and then one every `stride` elements.
typedef struct {
    Tensor to, from;
    ptrdiff_t stride;
    int count;
    float scale;
    bool accumulate; // onto what `to` holds
} Fold;

enum { MAX_FOLDS = 3 };

// out = a * b + bias, and perhaps a ReLU. `bias` is one row for each member, or absent.
typedef struct {
    Tensor out, a, b, bias;
    int flags;
    bool relu;
} Product;

ANYWHERE int product_depth(const Product *p) {
    return p->flags & TRANSPOSE_A ? p->a.rows : p->a.cols;
}

// A dense layer after its product.
typedef struct {
    Dense dense;
    Tensor product;
} Finish;

// The way back to that product. All but `dy` may be absent.
typedef struct {
    Dense dense;
    Tensor dy, dproduct, dresidual;
    Tensor dbias, dgain, dshift; // [members, bands, cols]: each band's sums over its rows
} Unfinish;

// The arguments of the simplest operations, in their order in ops.h.
typedef struct {
    Tensor out, first, second;
    float scale;
    int first_member;
    uint64_t key;
} Operands;

typedef struct {
    TaskKind kind;
    Tiling tiling;
    const int64_t *iteration;
    Tensor stats; // [members, n, columns]: parts of sums, which a later task adds up
    union {
        Operands operands;
        Fold folds[MAX_FOLDS]; // a reduction has one for each group
        Product product;
        Finish finish;
        Unfinish unfinish;
        TdLoss td_loss;
        SoftValue soft_value;
        Sample sample;
        struct {
            Gaussian draw;
            GaussianGradient gradient;
        } gaussian;
        struct {
            Adam step;
            AdamRates *rates;
        } adam;
    };
} __attribute__((aligned(16))) Task;

// The column of Task.stats that gaussian_backward has beyond the agent's.
enum { STAT_DLOG_TEMPERATURE = STAT_COUNT };

// On the device. Each launch of a graph first adds 1 to both.
typedef struct {
    int64_t iteration;
    unsigned launches;
} Clock;

// A task that has to be complete, and the tiles that then have added to its counter in this launch.
typedef struct {
    int task;
    unsigned tiles;
} Wait;

typedef struct {
    Tile tile;
    int task;
    int first_wait, waits;
    bool signals; // some job waits for its task
} Job;

enum { COUNTER_STRIDE = 32 }; // a cache line

// Many small tasks as one kernel, whose blocks all run at once. Each block does its own jobs, in order.
typedef struct {
    int blocks;
    const int *first_job; // [blocks + 1]
    const Job *jobs;
    const Wait *waits;
    const Task *tasks;
    unsigned *counters; // [tasks, COUNTER_STRIDE]: tiles done in all launches
} Timetable;

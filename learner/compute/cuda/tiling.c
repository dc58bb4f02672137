#include "learner/compute/cuda/tiling.h"

enum {
    THIN = 4,            // rows that are each a tile
    CHAINED_COLS = 256,  // the widest rows that tasks pass on tile by tile
    ENOUGH_TILES = 1024, // to fill any GPU
    MOST_SMALL_TILES = 2048,
    MOST_SMALL_STEPS = 16, // of a product's tile, one after another
};

static int shift_for(int threads, int most) {
    int shift = 0;
    while (1 << shift < min_of(threads, most)) shift++;
    return shift;
}

Tiling tiling_exact(Tensor shape, int groups, int tile_rows, int tile_cols) {
    return (Tiling){.members = shape.members,
                    .groups = groups,
                    .rows = shape.rows / groups,
                    .cols = shape.cols,
                    .tile_rows = tile_rows,
                    .tile_cols = tile_cols,
                    .row_tiles = (int)divide_up(shape.rows / groups, tile_rows),
                    .col_tiles = (int)divide_up(shape.cols, tile_cols),
                    .team_shift = shift_for((int)divide_up(tile_cols, OCTET), THREADS)};
}

Tiling tiling_by_rows(Tensor shape, int groups, int widest) {
    const int rows = shape.rows / groups;
    if (rows == 1) widest = WIDEST_TILE;
    const int cols = OCTET << shift_for((int)divide_up(shape.cols, OCTET), widest / OCTET);
    const int in_two_passes = 2 * WIDEST_TILE / cols;
    Tiling t = tiling_exact(shape, groups, rows <= THIN ? 1 : (int)min_of(PRODUCT_ROWS, in_two_passes), cols);
    while (tile_count(&t) > ENOUGH_TILES && t.row_tiles > 1)
        t = tiling_exact(shape, groups, 2 * t.tile_rows, cols);
    return t;
}

Tiling tiling_along_rows(Tensor shape, int each) {
    Tiling t = tiling_by_rows(tensor_cols(shape, 0, (int)min_of(shape.cols, CHAINED_COLS)), 1, CHAINED_COLS);
    t.cols = t.tile_cols = shape.cols;
    t.team_shift = shift_for((int)divide_up(shape.cols, each), WARP);
    return t;
}

// No task goes on with a weight's gradient row by row, so that is spread over as many blocks as it can be.
Tiling tiling_for_product(const Product *p) {
    const bool chained = p->out.cols <= CHAINED_COLS && !(p->flags & TRANSPOSE_A);
    return tiling_exact(p->out, 1, chained && p->out.rows <= THIN ? 1 : PRODUCT_ROWS,
                        chained ? CHAINED_COLS : PRODUCT_SIDE);
}

bool task_is_small(const Task *task) {
    const Tiling *t = &task->tiling;
    if (task->kind == TASK_exact_product) return false;
    if (task->kind == TASK_adam) return true;
    if (task->kind != TASK_product)
        return (int64_t)t->members * t->groups * t->rows * t->cols <= (int64_t)MOST_SMALL_TILES * WIDEST_TILE;
    const int64_t steps = divide_up(product_depth(&task->product), PRODUCT_SIDE) *
                          divide_up(min_of(t->cols, t->tile_cols), PRODUCT_SIDE);
    return steps <= MOST_SMALL_STEPS && steps * tile_count(t) <= MOST_SMALL_TILES;
}

#include "learner/compute/cuda/stage.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

static Region region_of(Tensor t, const void *start, ptrdiff_t size, int how) {
    enum { MOST_RUNS = 64 };
    Region r = {.start = start,
                .end = (const char *)start + (tensor_offset(t, t.members - 1, t.rows - 1) + t.cols) * size,
                .member_stride = t.member_stride * size,
                .row_stride = t.row_stride * size,
                .how = how};
    const bool by_rows = t.members == 1 && t.rows <= MOST_RUNS && t.row_stride > t.cols;
    r.runs = by_rows ? t.rows : t.members;
    r.stride = by_rows ? r.row_stride : r.member_stride;
    r.length = r.end - r.start - (r.runs - 1) * r.stride;
    return r;
}

Footprint footprint_of(const Task *task, const Use *uses, int count) {
    const Tiling *tiling = &task->tiling;
    Footprint f = {0};
    for (const Use *use = uses; use < uses + count; use++) {
        const Tensor t = use->tensor;
        if (!tensor_present(t)) continue;
        const bool own =
            t.members == tiling->members && t.rows == tiling->groups * tiling->rows && tiling->col_tiles == 1;
        const int how = own ? use->how : use->how & WRITES;
        if (t.data) f.regions[f.count++] = region_of(t, t.data, sizeof *t.data, how);
        if (t.half) f.regions[f.count++] = region_of(t, t.half, sizeof *t.half, how);
    }
    return f;
}

static bool overlap(const Region *a, const Region *b) {
    if (a->start >= b->end || b->start >= a->end) return false;
    for (int i = 0; i < a->runs; i++)
        for (int j = 0; j < b->runs; j++) {
            const ptrdiff_t ahead = (b->start + j * b->stride) - (a->start + i * a->stride);
            if (ahead < a->length && -ahead < b->length) return true;
        }
    return false;
}

static const char *tile_start(const Task *task, const Region *r, int index) {
    const Tile tile = tile_at(&task->tiling, index);
    return r->start + tile.member * r->member_stride + tile.row * r->row_stride;
}

// A tile's rows end before the next tile's start. So tiles that start at the same places meet only their
// twins.
static bool tile_by_tile(const Task *a, const Region *in_a, const Task *b, const Region *in_b) {
    const int tiles = tile_count(&a->tiling);
    if (tiles != tile_count(&b->tiling)) return false;
    if (tiles == 1) return true;
    bool same = in_a->how & in_b->how & OWN_ROWS;
    for (int i = 0; same && i < tiles; i++) same = tile_start(a, in_a, i) == tile_start(b, in_b, i);
    return same;
}

static Tie tie_between(const Task *a, const Footprint *of_a, const Task *b, const Footprint *of_b) {
    Tie tie = TIE_NONE;
    for (const Region *x = of_a->regions; x < of_a->regions + of_a->count; x++)
        for (const Region *y = of_b->regions; y < of_b->regions + of_b->count; y++) {
            if (!((x->how | y->how) & WRITES) || !overlap(x, y)) continue;
            if (!tile_by_tile(a, x, b, y)) return TIE_WHOLE;
            tie = TIE_TILE;
        }
    return tie;
}

Stage stage_new(void) {
    return (Stage){.tasks = memory_new(MAX_STAGE, sizeof(Task)), .ties = memory_new(MAX_STAGE, MAX_STAGE)};
}

void stage_clear(Stage *stage) {
    free(stage->tasks);
    free(stage->ties);
    free(stage->waits);
    *stage = (Stage){0};
}

void stage_add(Stage *stage, const Task *task, const Footprint *footprints) {
    const int t = stage->count++;
    stage->tasks[t] = *task;
    for (int u = 0; u < t; u++)
        stage->ties[t][u] = tie_between(task, &footprints[t], &stage->tasks[u], &footprints[u]);
}

static void include(bool *set, const bool *more, int last) {
    for (int i = 0; i <= last; i++) set[i] |= more[i];
}

void stage_find_waits(Stage *stage, const int *follows) {
    // The tasks that are complete when any of a task's tiles starts, and when the last has ended.
    bool (*before)[MAX_STAGE] = memory_new(MAX_STAGE, MAX_STAGE);
    bool (*after)[MAX_STAGE] = memory_new(MAX_STAGE, MAX_STAGE);
    int chain[MAX_STAGE];
    size_t capacity = 0;
    int count = 0;
    for (int t = 0; t < stage->count; t++) {
        const int leader = follows ? follows[t] : -1;
        chain[t] = leader < 0 ? t : chain[leader];
        if (leader >= 0)
            include(before[t], (tile_count(&stage->tasks[t].tiling) == 1 ? after : before)[leader], leader);
        for (int u = t - 1; u >= 0; u--) {
            const Tie tie = stage->ties[t][u];
            if (tie == TIE_NONE || before[t][u] || (tie == TIE_TILE && chain[u] == chain[t])) continue;
            stage->waits = memory_reserve(stage->waits, &capacity, (size_t)count + 1, sizeof(Wait));
            stage->waits[count++] = (Wait){u, (unsigned)tile_count(&stage->tasks[u].tiling)};
            include(before[t], after[u], u);
        }
        stage->first_wait[t + 1] = count;
        include(after[t], before[t], t);
        if (leader >= 0) include(after[t], after[leader], leader);
        after[t][t] = true;
    }
    free(before);
    free(after);
}

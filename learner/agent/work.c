#include "learner/agent/work.h"

// Sizes are often powers of two. A gap of a few cache lines keeps neighbours off the same cache sets.
static void *take(Arena *arena, size_t bytes) {
    enum { LINE = 64, GAP_LINES = 5 };
    void *start = arena->base ? arena->base + arena->used : nullptr;
    arena->used += (bytes / LINE + GAP_LINES) * LINE;
    if (arena->used > arena->peak) arena->peak = arena->used;
    return start;
}

Tensor arena_tensor(Arena *arena, Form form, int members, int rows, int cols) {
    Tensor t = {.members = members,
                .rows = rows,
                .cols = cols,
                .member_stride = (ptrdiff_t)rows * cols,
                .row_stride = cols};
    const size_t count = (size_t)members * (size_t)t.member_stride;
    if (!arena->bf16 || form != FORM_OPERAND) t.data = take(arena, count * sizeof *t.data);
    if (arena->bf16 && form != FORM_EXACT) t.half = take(arena, count * sizeof *t.half);
    return t;
}

Arena arena_part(Arena *arena, size_t bytes) {
    return (Arena){.base = take(arena, bytes), .bf16 = arena->bf16};
}

// The sizes of tiles. They follow from shapes alone, and so do the orders of all sums.
#pragma once

#include "learner/compute/cuda/task.h"

enum { WIDEST_TILE = THREADS * OCTET };

// `shape`'s rows fall into `groups`. Teams get an octet for each thread, if they can.
Tiling tiling_exact(Tensor shape, int groups, int tile_rows, int tile_cols);

// For work along rows, in tiles that are at most `widest` wide. Tasks on the same rows mostly get the same
// tiles, so that they can form chains.
Tiling tiling_by_rows(Tensor shape, int groups, int widest);

// The same, with whole rows, for teams that go along them within a warp, `each` columns a thread at a time.
Tiling tiling_along_rows(Tensor shape, int each);

Tiling tiling_for_product(const Product *product);

// Whether it suits a timetable. If not, it repays a kernel of its own, or the library's.
bool task_is_small(const Task *task);

// Random draws: batches from replay, noise, and subsets.
#include "learner/compute/cpu/kernels/kernels.h"

// Rows are picked this many at a time, so that their cache misses overlap.
enum { AHEAD = 32 };

static void normalise(const ReplayView *replay, Row to, const float *from, const float *origin) {
    for (int c = 0, left = replay->observations; left > 0; c += WIDTH, left -= WIDTH)
        row_store(to, c, left,
                  (load(from + c, left) - load(origin + c, left)) * load(replay->scale + c, left));
}

static void gather(const Sample *sample, Place place, int r) {
    const ReplayView *replay = &sample->replay;
    const float *row = replay_row(replay, place);
    normalise(replay, row_of(sample->observation, 0, r), row, replay->mean);
    if (!tensor_present(sample->action)) return;
    for (int c = 0, left = replay->actions; left > 0; c += WIDTH, left -= WIDTH)
        row_store(row_of(sample->action, 0, r), c, left, load(row + replay->observations + c, left));
    if (tensor_present(sample->change))
        normalise(replay, row_of(sample->change, 0, r), replay_row(replay, replay_next(replay, place)), row);

    const Return found = sample_return(sample, place);
    *row_of(sample->reward, 0, r).data = found.reward;
    *row_of(sample->discount, 0, r).data = found.discount;
    normalise(replay, row_of(sample->next_observation, 0, r), replay_row(replay, found.end), replay->mean);
}

void ISA(sample)(Lane *lane, const Sample *sample) {
    const ReplayView *replay = &sample->replay;
    const int span = tensor_present(sample->action) ? sample->return_steps + 1 : 1;
    for (int start = 0; start < sample->observation.rows; start += AHEAD) {
        const int count = (int)min_of(AHEAD, sample->observation.rows - start);
        uint64_t keys[AHEAD];
        Place places[AHEAD];
        for (int i = 0; i < count; i++) {
            keys[i] = sample_key(sample, lane->iteration, start + i);
            places[i] = sample_pick(sample, keys[i]);
            const float *row = replay_row(replay, places[i]);
            const int64_t floats =
                min_of(min_of(span, replay->capacity - places[i].slot) * replay_row_size(replay), 128);
            for (int c = 0; c < floats; c += 16) __builtin_prefetch(row + c);
            __builtin_prefetch(row + floats - 1);
        }
        for (int i = 0; i < count; i++) gather(sample, sample_settle(sample, keys[i], places[i]), start + i);
    }
}

void ISA(normal)(Lane *lane, Tensor out, uint64_t key, int first_member) {
    for (int m = 0; m < out.members; m++)
        random_normals(normal_key(key, lane->iteration, first_member + m), row_of(out, m, 0).data,
                       out.rows * out.cols);
}

void ISA(subset)(Lane *lane, Tensor to, Tensor from, uint64_t key) {
    for (int m = 0; m < to.members; m++)
        ISA(copy)(lane, tensor_member(to, m),
                  tensor_member(from, subset_member(key, lane->iteration, from.members, to.members, m)));
}

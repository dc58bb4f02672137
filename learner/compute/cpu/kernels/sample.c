// Random draws: batches from replay, noise, and subsets.
#include "common/numbers.h"
#include "common/random.h"
#include "learner/compute/cpu/kernels/kernels.h"

// Rows are picked this many at a time, so that their cache misses overlap.
enum { AHEAD = 32 };

typedef struct {
    const float *ring;
    int64_t slot;
} Place;

static int row_size(const ReplayView *replay) {
    return replay->observations + replay->actions + 2;
}

static const float *row_at(const ReplayView *replay, Place place) {
    return place.ring + place.slot * row_size(replay);
}

static int mark_of(const ReplayView *replay, const float *row) {
    return (int)row[row_size(replay) - 1];
}

static Place pick(const Sample *sample, uint64_t key) {
    const ReplayView *replay = &sample->replay;
    const int stream = random_below(random_key(key, 0), replay->streams);
    // The newest row has no action yet, and the one before it always has.
    const int64_t written = replay->written[stream] - 1;
    const int64_t size = min_of(written, replay->capacity - 1);

    // The jitter is below one step of a float, and keeps every row of a very long ring within reach.
    const double u = random_uniform(random_key(key, 1));
    const double jitter = random_uniform(random_key(key, 2)) * 0x1p-24;
    const double place = sample->recency == 1 ? u : powf((float)u, 1 / sample->recency) - jitter;
    const int64_t index = min_of(max_of((int64_t)(place * (double)size), 0), size - 1);
    return (Place){replay->rows + stream * replay->capacity * row_size(replay),
                   (written - size + index) % replay->capacity};
}

static void normalise(const ReplayView *replay, Row to, const float *from, const float *origin) {
    for (int c = 0, left = replay->observations; left > 0; c += WIDTH, left -= WIDTH)
        row_store(to, c, left,
                  (load(from + c, left) - load(origin + c, left)) * load(replay->scale + c, left));
}

// A return runs until it has its steps, or meets the end of the episode or of the stream.
static void gather(const Sample *sample, Place place, int r) {
    const ReplayView *replay = &sample->replay;
    const float *row = row_at(replay, place);
    normalise(replay, row_of(sample->observation, 0, r), row, replay->mean);
    if (!tensor_present(sample->action)) return;
    for (int c = 0, left = replay->actions; left > 0; c += WIDTH, left -= WIDTH)
        row_store(row_of(sample->action, 0, r), c, left, load(row + replay->observations + c, left));

    if (tensor_present(sample->change)) {
        const float *next = row_at(replay, (Place){place.ring, (place.slot + 1) % replay->capacity});
        normalise(replay, row_of(sample->change, 0, r), next, row);
    }

    float reward = 0;
    float discount = 1;
    for (int k = 0; k < sample->return_steps && mark_of(replay, row) != ROW_OBSERVATION_ONLY; k++) {
        reward += discount * row[row_size(replay) - 2];
        discount = mark_of(replay, row) == ROW_TERMINAL_STEP ? 0 : discount * sample->gamma;
        if (++place.slot == replay->capacity) place.slot = 0;
        row = row_at(replay, place);
    }
    *row_of(sample->reward, 0, r).data = reward;
    *row_of(sample->discount, 0, r).data = discount;
    normalise(replay, row_of(sample->next_observation, 0, r), row, replay->mean);
}

void ISA(sample)(Lane *lane, const Sample *sample) {
    const ReplayView *replay = &sample->replay;
    const uint64_t batch_key = random_key(sample->key, (uint64_t)lane->iteration);
    const int span = tensor_present(sample->action) ? sample->return_steps + 1 : 1;
    for (int start = 0; start < sample->observation.rows; start += AHEAD) {
        const int count = (int)min_of(AHEAD, sample->observation.rows - start);
        uint64_t keys[AHEAD];
        Place places[AHEAD];
        for (int i = 0; i < count; i++) {
            keys[i] = random_key(batch_key, (uint64_t)sample->first_row + (uint64_t)start + (uint64_t)i);
            places[i] = pick(sample, keys[i]);
            const float *row = row_at(replay, places[i]);
            const int64_t floats =
                min_of(min_of(span, replay->capacity - places[i].slot) * row_size(replay), 128);
            for (int c = 0; c < floats; c += 16) __builtin_prefetch(row + c);
            __builtin_prefetch(row + floats - 1);
        }
        for (int i = 0; i < count; i++) {
            // An episode's last observation starts no transition. At most every second row is one.
            while (mark_of(replay, row_at(replay, places[i])) == ROW_OBSERVATION_ONLY) {
                keys[i] = random_key(keys[i], 3);
                places[i] = pick(sample, keys[i]);
            }
            gather(sample, places[i], start + i);
        }
    }
}

void ISA(normal)(Lane *lane, Tensor out, uint64_t key, int first_member) {
    key = random_key(key, (uint64_t)lane->iteration);
    for (int m = 0; m < out.members; m++)
        random_normals(random_key(key, (uint64_t)first_member + (uint64_t)m), row_of(out, m, 0).data,
                       out.rows * out.cols);
}

// Each member in turn is taken with the chance wanted / remaining, which makes all subsets equally likely.
void ISA(subset)(Lane *lane, Tensor to, Tensor from, uint64_t key) {
    key = random_key(key, (uint64_t)lane->iteration);
    for (int m = 0, taken = 0; taken < to.members; m++)
        if (random_below(random_key(key, (uint64_t)m), from.members - m) < to.members - taken)
            ISA(copy)(lane, tensor_member(to, taken++), tensor_member(from, m));
}

#include "learner/round.h"

#include "common/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

Round *round_new(int streams) {
    Round *round = memory_new(1, sizeof *round);
    round->streams = streams;
    round->segments = (const Fac__Segment **)memory_new((size_t)streams, sizeof(Fac__Segment *));
    round->messages = (Fac__Message **)memory_new((size_t)streams, sizeof(Fac__Message *));
    return round;
}

void round_destroy(Round **round) {
    Round *self = *round;
    if (!self) return;
    for (int i = 0; i < self->message_count; i++) message_destroy(&self->messages[i]);
    free((void *)self->segments);
    free((void *)self->messages);
    free(self);
    *round = nullptr;
}

static bool check_shape(const Description *task, const Fac__Piece *piece, Error *error) {
    const size_t steps = piece->n_rewards;
    if ((int)piece->end < FAC__PIECE__END__OPEN || piece->end > FAC__PIECE__END__LOST)
        return fail(error, "an episode ends in an unknown way");
    if (piece->episode < 0 || piece->first_step < 0 ||
        max_of(piece->episode, piece->first_step) > INT64_MAX / 2 / MAX_ACTIONS)
        return fail(error, "a segment is out of place");
    const bool may_be_empty = piece->end == FAC__PIECE__END__FAULT || piece->end == FAC__PIECE__END__LOST;
    if ((steps == 0 && !may_be_empty) || piece->n_actions != steps * (size_t)task->action_count ||
        piece->n_observations != (steps ? steps + 1 : 0) * (size_t)task->observation_size ||
        piece->n_metrics != (size_t)task->metric_count)
        return fail(error, "a segment has the wrong shape");
    return true;
}

static bool check_values(const Fac__Piece *piece, Error *error) {
    bool sound = all_finite(piece->observations, piece->n_observations) &&
                 all_finite(piece->rewards, piece->n_rewards);
    for (size_t i = 0; i < piece->n_metrics; i++) sound &= isfinite(piece->metrics[i]) != 0;
    if (!sound) return fail(error, "a segment holds a value that is not finite");
    for (size_t i = 0; i < piece->n_actions; i++) sound &= fabsf(piece->actions[i]) <= 1;
    return sound || fail(error, "a segment holds an action outside [-1, 1]");
}

bool segment_check(const Fac__Segment *segment, const Description *task, int64_t steps, Error *error) {
    int64_t count = 0;
    for (size_t i = 0; i < segment->n_pieces; i++) {
        const Fac__Piece *piece = segment->pieces[i];
        if (!check_shape(task, piece, error) || !check_values(piece, error)) return false;
        count += (int64_t)piece->n_rewards;
    }
    return count == steps || fail(error, "a segment has %" PRId64 " steps, not %" PRId64, count, steps);
}

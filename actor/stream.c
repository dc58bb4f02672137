#include "actor/stream.h"

#include "actor/exploration.h"
#include "common/log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// A piece and its arrays, which are reused from one segment to the next.
typedef struct {
    Fac__Piece piece;
    size_t observation_room, action_room, reward_room;
} Buffer;

struct Stream {
    Player *player;
    const Description *task;
    int64_t seed;
    int64_t episode, step; // at step 0 the episode has not been reset yet
    Exploration exploration;
    int faults_in_a_row;
    bool told_of_fault;

    Fac__Segment segment;
    size_t buffer_count, buffer_room;
};

Stream *stream_new(Player *player, int64_t seed) {
    Stream *stream = memory_new(1, sizeof *stream);
    stream->player = player;
    stream->task = &player->environment->description;
    stream->seed = seed;
    fac__segment__init(&stream->segment);
    return stream;
}

void stream_destroy(Stream **stream) {
    Stream *self = *stream;
    if (!self) return;
    for (size_t i = 0; i < self->buffer_count; i++) {
        Fac__Piece *piece = self->segment.pieces[i];
        free(piece->observations);
        free(piece->actions);
        free(piece->rewards);
        free(piece->metrics);
        free(piece);
    }
    free((void *)self->segment.pieces);
    player_destroy(&self->player);
    free(self);
    *stream = nullptr;
}

static Buffer *open_piece(Stream *stream) {
    Fac__Segment *segment = &stream->segment;
    if (segment->n_pieces == stream->buffer_count) {
        Buffer *buffer = memory_new(1, sizeof *buffer);
        fac__piece__init(&buffer->piece);
        buffer->piece.n_metrics = (size_t)stream->task->metric_count;
        buffer->piece.metrics = memory_new(buffer->piece.n_metrics, sizeof(double));
        segment->pieces = (Fac__Piece **)memory_reserve((void *)segment->pieces, &stream->buffer_room,
                                                        ++stream->buffer_count, sizeof(Fac__Piece *));
        segment->pieces[segment->n_pieces] = &buffer->piece;
    }
    Fac__Piece *piece = segment->pieces[segment->n_pieces++];
    piece->episode = stream->episode;
    piece->first_step = stream->step;
    piece->n_observations = piece->n_actions = piece->n_rewards = 0;
    piece->end = FAC__PIECE__END__OPEN;
    memset(piece->metrics, 0, piece->n_metrics * sizeof(double));
    return (Buffer *)piece;
}

static void append(float **array, size_t *count, size_t *room, const float *values, int added) {
    *array = memory_reserve(*array, room, *count + (size_t)added, sizeof(float));
    memcpy(*array + *count, values, (size_t)added * sizeof(float));
    *count += (size_t)added;
}

static void record_observation(const Stream *stream, Buffer *b) {
    append(&b->piece.observations, &b->piece.n_observations, &b->observation_room,
           stream->player->observation, stream->task->observation_size);
}

static void record_step(const Stream *stream, Buffer *b, const float *action) {
    append(&b->piece.actions, &b->piece.n_actions, &b->action_room, action, stream->task->action_count);
    append(&b->piece.rewards, &b->piece.n_rewards, &b->reward_room, &(float){(float)stream->player->reward},
           1);
    for (size_t i = 0; i < b->piece.n_metrics; i++) b->piece.metrics[i] += stream->player->metrics[i];
    record_observation(stream, b);
}

static void end_episode(Stream *stream, Fac__Piece *piece, Fac__Piece__End end) {
    piece->end = end;
    if (piece->n_rewards == 0) piece->n_observations = 0;
    stream->episode++;
    stream->step = 0;
}

static bool start_episode(Stream *stream, int64_t frames, Error *error) {
    exploration_start(&stream->exploration, stream->seed, stream->segment.stream, stream->episode,
                      stream->task->action_count);
    return player_reset(stream->player,
                        (Reset){.seed = exploration_seed(&stream->exploration), .frames = frames}, error);
}

// Brings the environment to where the stream's last actor left it.
static bool replay(Stream *stream, const Fac__Position *position) {
    const size_t actions = (size_t)stream->task->action_count;
    const size_t observations = (size_t)stream->task->observation_size;
    Error ignored;
    bool ok = position->n_actions == (size_t)position->step * actions &&
              position->n_observation == observations &&
              start_episode(stream, position->reset_frames, &ignored);
    for (size_t at = 0; ok && at < position->n_actions; at += actions)
        ok = player_step(stream->player, position->actions + at, &ignored) &&
             stream->player->end == EPISODE_OPEN;
    for (size_t i = 0; ok && i < observations; i++)
        ok = stream->player->observation[i] == position->observation[i];
    return ok;
}

static bool is_cut(const Stream *stream, const Fac__Position *position) {
    for (size_t i = 0; i < position->n_cut_episodes && i < position->n_cut_steps; i++)
        if (position->cut_episodes[i] == stream->episode && position->cut_steps[i] <= stream->step)
            return true;
    return false;
}

static void take_position(Stream *stream, const Fac__Position *position) {
    const bool in_place =
        !position->moved && stream->episode == position->episode && stream->step == position->step;
    stream->episode = position->episode;
    stream->step = position->step;
    if (position->step > 0 && !in_place && !is_cut(stream, position) && !replay(stream, position))
        end_episode(stream, &open_piece(stream)->piece, FAC__PIECE__END__LOST);
}

// Plays until the episode ends or the piece has `steps`. False is a fault.
static bool play_piece(Stream *stream, Buffer *buffer, const Fac__Play *play, const Fac__Position *position,
                       const Policy *policy, size_t steps, Error *error) {
    Player *player = stream->player;
    if (is_cut(stream, position)) return fail(error, "it has failed too often");
    if (stream->step == 0 && !start_episode(stream, play->frames, error)) return false;
    record_observation(stream, buffer);
    while (buffer->piece.n_rewards < steps && player->end == EPISODE_OPEN) {
        if (is_cut(stream, position)) return fail(error, "it has failed too often");
        float action[MAX_ACTIONS];
        exploration_act(&stream->exploration, policy, stream->step, player->observation, action);
        if (!player_step(player, action, error)) return false;
        record_step(stream, buffer, action);
        stream->step++;
        if (stream->step == position->step_limit && player->end == EPISODE_OPEN)
            player->end = EPISODE_TRUNCATED;
        if (player->end != EPISODE_OPEN || stream->step >= SOUND_STEPS) stream->faults_in_a_row = 0;
    }
    if (player->end != EPISODE_OPEN)
        end_episode(stream, &buffer->piece,
                    player->end == EPISODE_TERMINATED ? FAC__PIECE__END__TERMINATED
                                                      : FAC__PIECE__END__TRUNCATED);
    return true;
}

Fac__Segment *stream_play(Stream *stream, const Fac__Play *play, const Fac__Position *position,
                          const Policy *policy, Error *error) {
    Fac__Segment *segment = &stream->segment;
    segment->round = play->round;
    segment->stream = position->stream;
    segment->version = play->version;
    segment->n_pieces = 0;
    take_position(stream, position);

    for (size_t left = (size_t)play->steps; left > 0;) {
        Buffer *buffer = open_piece(stream);
        if (!play_piece(stream, buffer, play, position, policy, left, error)) {
            if (++stream->faults_in_a_row == MAX_FAULTS_IN_A_ROW) {
                error_prefix(error, "%d episodes in a row failed", MAX_FAULTS_IN_A_ROW);
                return nullptr;
            }
            if (!stream->told_of_fault)
                log_line("stream %d, episode %" PRId64 " was cut: %s (metrics.jsonl counts any more)",
                         position->stream, stream->episode, error->message);
            stream->told_of_fault = true;
            end_episode(stream, &buffer->piece, FAC__PIECE__END__FAULT);
        }
        left -= buffer->piece.n_rewards;
    }
    return segment;
}

void stream_locate(const Stream *stream, Fac__Failed *failed) {
    failed->during = FAC__FAILED__DURING__SEGMENT;
    failed->round = stream->segment.round;
    failed->stream = stream->segment.stream;
    failed->episode = stream->episode;
    failed->step = stream->step;
}

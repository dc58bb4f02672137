#include "cli/recording.h"

#include "actor/video/video.h"
#include "common/log.h"
#include "export/minari.h"

#include <stdlib.h>
#include <string.h>

struct Recording {
    const Player *player;
    const char *video_path;
    Video *video;
    MinariWriter *dataset;
    Episode episode;
};

static void film(void *context) {
    video_frame(((Recording *)context)->video);
}

static void keep(void *context, const float *action) {
    Recording *r = context;
    const Description *task = &r->player->environment->description;
    Fac__Piece *whole = &r->episode.whole;
    const size_t steps = action ? whole->n_rewards + 1 : 0;
    const size_t observations = (size_t)task->observation_size;
    const size_t actions = (size_t)task->action_count;
    episode_resize(&r->episode, task, steps);
    memcpy(whole->observations + steps * observations, r->player->observation, observations * sizeof(float));
    if (!action) return;
    memcpy(whole->actions + (steps - 1) * actions, action, actions * sizeof(float));
    whole->rewards[steps - 1] = (float)r->player->reward;
    whole->end =
        r->player->end == EPISODE_TERMINATED ? FAC__PIECE__END__TERMINATED : FAC__PIECE__END__TRUNCATED;
}

static bool read_size(const char *text, VideoRequest *request, Error *error) {
    char *end = nullptr;
    const long width = strtol(text, &end, 10);
    const long height = *end == 'x' || *end == 'X' ? strtol(end + 1, &end, 10) : 0;
    if (*end || width % 2 || height % 2 || width < MIN_VIDEO_SIDE || height < MIN_VIDEO_SIDE ||
        width > MAX_VIDEO_SIDE || height > MAX_VIDEO_SIDE)
        return refuse(error, "--size must be two even numbers from %d to %d, as in 640x480, not '%s'",
                      MIN_VIDEO_SIDE, MAX_VIDEO_SIDE, text);
    request->width = (int)width;
    request->height = (int)height;
    return true;
}

static bool start_video(Recording *r, const Arguments *arguments, Error *error) {
    VideoRequest request = {.path = r->video_path, .camera = arguments_get(arguments, "camera")};
    const char *size = arguments_get(arguments, "size");
    if (!request.path)
        return !(size || request.camera) || refuse(error, "--size and --camera go with --video");
    if (size && !read_size(size, &request, error)) return false;
    r->video = video_new(r->player->environment, request, error);
    return r->video;
}

Recording *recording_new(const Arguments *arguments, Player *player, const PolicyContext *context,
                         Error *error) {
    Recording *r = memory_new(1, sizeof *r);
    r->player = player;
    r->video_path = arguments_get(arguments, "video");
    const char *folder = arguments_get(arguments, "record");
    bool ok = start_video(r, arguments, error);
    if (ok && folder) {
        r->dataset = minari_create(folder, context, error);
        ok = r->dataset;
    }
    if (ok) player->watcher = (Watcher){r->video ? film : nullptr, r->dataset ? keep : nullptr, r};
    if (!ok) recording_destroy(&r);
    return r;
}

void recording_destroy(Recording **recording) {
    Recording *self = *recording;
    if (!self) return;
    video_destroy(&self->video);
    minari_destroy(&self->dataset);
    episode_clear(&self->episode);
    free(self);
    *recording = nullptr;
}

bool recording_end_episode(Recording *r, Error *error) {
    return (!r->video || video_check(r->video, error)) &&
           (!r->dataset || episode_flush(&r->episode, minari_sink(r->dataset), error));
}

// The dataset goes first: its folder must still be empty, and the video may be meant to lie in it.
bool recording_save(Recording *r, Error *error) {
    if (r->dataset && !minari_finish(r->dataset, "Noise-free episodes of a policy that fac trained.", error))
        return false;
    if (r->video && !video_save(r->video, error)) return false;
    if (r->video) log_line("wrote %s", r->video_path);
    return true;
}

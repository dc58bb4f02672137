#include "actor/video/video.h"

#include "actor/video/encoder.h"
#include "actor/video/gl.h"
#include "actor/video/renderer.h"
#include "common/numbers.h"

#include <libgen.h>
#include <stdlib.h>

// Pictures are a whole number of frames apart, so that motion is even, and at most this many seconds.
#define LONGEST_GAP 0.04

struct Video {
    const char *path;
    Gl *gl;
    Renderer *renderer;
    Encoder *encoder;
    Bytes pixels;
    int64_t frames, stride;
    bool failed;
    Error failure;
};

static bool start(Video *video, Environment *environment, VideoRequest request, Error *error) {
    const VideoFormat format = file_has_ending(request.path, ".gif") ? VIDEO_GIF : VIDEO_MP4;
    if (format == VIDEO_MP4 && !file_has_ending(request.path, ".mp4"))
        return refuse(error, "a video's name must end in .mp4 or .gif, and %s does not", request.path);
    if (!environment->physics)
        return refuse(error,
                      "this task cannot be filmed: it gives fac no MuJoCo model to draw. Built-in tasks "
                      "and task files do");
    if (environment->load_visuals && !environment->load_visuals(environment, error)) return false;
    const int width = request.width ? request.width : format == VIDEO_GIF ? 320 : 640;
    const int height = request.height ? request.height : width * 3 / 4;
    const double period = environment->description.control_period;
    video->stride = max_of(1, (int64_t)fmin(LONGEST_GAP / period + 1e-6, 1e9));
    video->pixels.size = 3 * (size_t)width * (size_t)height;
    video->pixels.data = memory_new(video->pixels.size, 1);

    // A conda environment's libraries are on no search path, but they lie beside its programs.
    mjvCamera camera;
    char ffmpeg[PATH_MAX];
    char copy[PATH_MAX];
    char libraries[PATH_MAX];
    if (!camera_choose(&camera, environment->physics->model, request.camera, error) ||
        !encoder_find(ffmpeg, error) ||
        !file_join(libraries, realpath(ffmpeg, copy) ? dirname(copy) : "/usr/bin", "../lib", error))
        return false;
    video->gl = gl_open(libraries, error);
    if (video->gl && file_prepare_output(request.path, error))
        video->renderer = renderer_new(environment->physics, &camera, width, height, error);
    if (video->renderer)
        video->encoder = encoder_new(ffmpeg, format, width, height, (double)video->stride * period, error);
    return video->encoder;
}

Video *video_new(Environment *environment, VideoRequest request, Error *error) {
    Video *video = memory_new(1, sizeof *video);
    video->path = request.path;
    if (!start(video, environment, request, error)) video_destroy(&video);
    return video;
}

void video_destroy(Video **video) {
    Video *self = *video;
    if (!self) return;
    encoder_destroy(&self->encoder);
    renderer_destroy(&self->renderer);
    gl_close(&self->gl);
    free(self->pixels.data);
    free(self);
    *video = nullptr;
}

void video_frame(Video *video) {
    if (video->failed || video->frames++ % video->stride != 0) return;
    video->failed = !renderer_draw(video->renderer, video->pixels.data, &video->failure) ||
                    !encoder_add(video->encoder, video->pixels, &video->failure);
}

bool video_check(const Video *video, Error *error) {
    if (video->failed) *error = video->failure;
    return !video->failed;
}

bool video_save(Video *video, Error *error) {
    if (video->frames == 0) return fail(error, "no episode began, so no video was written");
    return video_check(video, error) && encoder_save(video->encoder, video->path, error);
}

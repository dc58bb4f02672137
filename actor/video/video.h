// A video of an environment, which plays in real time.
#pragma once

#include "actor/tasks/environment.h"

enum { MIN_VIDEO_SIDE = 16, MAX_VIDEO_SIDE = 4096 };

typedef struct {
    const char *path;   // ends in .mp4 or .gif
    const char *camera; // or nullptr
    int width, height;  // even; or 0, for the format's usual size
} VideoRequest;

typedef struct Video Video;

// It keeps `environment`, which must be reset before its next step, and the path.
Video *video_new(Environment *environment, VideoRequest request, Error *error);
void video_destroy(Video **video);

// To be called before each of the environment's steps. The next two report a failure in here.
void video_frame(Video *video);
bool video_check(const Video *video, Error *error);
// Only this makes the file.
bool video_save(Video *video, Error *error);

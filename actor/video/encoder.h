// Pictures into a video, by the ffmpeg program. It writes to memory, so however this process ends, no part of
// a video is left behind.
#pragma once

#include "common/file.h"

typedef enum { VIDEO_MP4, VIDEO_GIF } VideoFormat;

typedef struct Encoder Encoder;

// Searches PATH.
bool encoder_find(char program[PATH_MAX], Error *error);

// `period` is the seconds between pictures.
Encoder *encoder_new(const char *program, VideoFormat format, int width, int height, double period,
                     Error *error);
void encoder_destroy(Encoder **encoder);

// RGB, bottom row first.
bool encoder_add(Encoder *encoder, Bytes pixels, Error *error);
// Nothing can be added afterwards.
bool encoder_save(Encoder *encoder, const char *path, Error *error);

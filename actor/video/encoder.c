#include "actor/video/encoder.h"

#include "common/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct Encoder {
    pid_t process;     // or 0
    int input, output; // or -1
};

bool encoder_find(char program[PATH_MAX], Error *error) {
    const char *path = getenv("PATH");
    char *folders = memory_copy_text(path ? path : "");
    bool found = false;
    for (char *rest = folders; rest && !found;) {
        const char *folder = strsep(&rest, ":");
        struct stat status;
        found = *folder && file_join(program, folder, "ffmpeg", error) && stat(program, &status) == 0 &&
                S_ISREG(status.st_mode) && access(program, X_OK) == 0;
    }
    free(folders);
    return found ||
           refuse(error,
                  "video needs the ffmpeg program, which is not on PATH. Install it with `apt-get install "
                  "ffmpeg`, or with `conda install -c conda-forge ffmpeg mesalib=25.0`");
}

static pid_t spawn(const char *program, int pictures, int video, VideoFormat format, char *size, char *rate,
                   Error *error) {
    // ffmpeg holds back every picture until the palette is made, so only the first ones make it.
    char *gif = "vflip,split[all][first];[first]trim=end_frame=250,palettegen[palette];"
                "[all][palette]paletteuse=dither=none";
    const bool is_gif = format == VIDEO_GIF;
    // Standard output, by a name that ffmpeg can seek in.
    char *words[] = {(char *)program,
                     "-v",
                     "error",
                     "-f",
                     "rawvideo",
                     "-pix_fmt",
                     "rgb24",
                     "-s",
                     size,
                     "-framerate",
                     rate,
                     "-i",
                     "pipe:0",
                     "-vf",
                     is_gif ? gif : "vflip,format=yuv420p",
                     is_gif ? "-loop" : "-movflags",
                     is_gif ? "0" : "+faststart",
                     "-f",
                     is_gif ? "gif" : "mp4",
                     "-y",
                     "/proc/self/fd/1",
                     nullptr};
    Process ffmpeg = process_plan(words);
    ffmpeg.input = pictures;
    ffmpeg.output = video;
    return process_start(ffmpeg, error);
}

Encoder *encoder_new(const char *program, VideoFormat format, int width, int height, double period,
                     Error *error) {
    char size[32];
    char rate[32];
    snprintf(size, sizeof size, "%dx%d", width, height);
    snprintf(rate, sizeof rate, "%.12g", 1 / period);
    signal(SIGPIPE, SIG_IGN); // if ffmpeg fails, so does a write

    Encoder *encoder = memory_new(1, sizeof *encoder);
    int ends[2] = {-1, -1};
    encoder->output = memfd_create("video", MFD_CLOEXEC);
    if (encoder->output >= 0 && pipe2(ends, O_CLOEXEC) == 0) {
        encoder->process = spawn(program, ends[0], encoder->output, format, size, rate, error);
        close(ends[0]);
    } else {
        error_set(error, STATUS_FAILED, "cannot run %s: %s", program, strerror(errno));
    }
    encoder->input = ends[1];
    if (!encoder->process) encoder_destroy(&encoder);
    return encoder;
}

// Ends the input, and says whether ffmpeg then ended well.
static bool finish(Encoder *encoder) {
    if (encoder->input >= 0) close(encoder->input);
    const bool ok = encoder->process && process_wait(encoder->process) == 0;
    encoder->input = -1;
    encoder->process = 0;
    return ok;
}

void encoder_destroy(Encoder **encoder) {
    Encoder *self = *encoder;
    if (!self) return;
    if (self->process) kill(self->process, SIGKILL);
    finish(self);
    if (self->output >= 0) close(self->output);
    free(self);
    *encoder = nullptr;
}

static bool failed(Error *error) {
    return fail(error, "ffmpeg failed, so no video was written");
}

bool encoder_add(Encoder *encoder, Bytes pixels, Error *error) {
    return file_write(encoder->input, "to ffmpeg", pixels, error) || failed(error);
}

bool encoder_save(Encoder *encoder, const char *path, Error *error) {
    struct stat status;
    if (!finish(encoder) || fstat(encoder->output, &status) != 0) return failed(error);
    Bytes video = {nullptr, (size_t)status.st_size};
    video.data = mmap(nullptr, video.size, PROT_READ, MAP_SHARED, encoder->output, 0);
    if (video.data == MAP_FAILED) return failed(error);
    const bool ok = file_replace(path, video, 0666, error);
    munmap(video.data, video.size);
    return ok;
}

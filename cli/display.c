#include "cli/display.h"

#include "common/log.h"
#include "common/numbers.h"
#include "common/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define BAR_SECONDS 0.1
#define LINE_SECONDS 10.0

typedef struct {
    char text[24];
} Word;

static Word amount(double count) {
    Word word;
    if (count >= 999500)
        snprintf(word.text, sizeof word.text, "%.2fM", count / 1e6);
    else if (count >= 1e4)
        snprintf(word.text, sizeof word.text, "%.0fk", count / 1e3);
    else
        snprintf(word.text, sizeof word.text, "%.0f", count);
    return word;
}

static Word duration(double seconds) {
    Word word = {"?"};
    if (!(seconds < 1e9)) return word;
    const int whole = (int)lround(seconds);
    if (whole >= 3600)
        snprintf(word.text, sizeof word.text, "%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
    else
        snprintf(word.text, sizeof word.text, "%d:%02d", whole / 60, whole % 60);
    return word;
}

static Word score(double value) {
    Word word = {"-"};
    if (!isnan(value)) snprintf(word.text, sizeof word.text, fabs(value) >= 100 ? "%.0f" : "%.3g", value);
    return word;
}

Display display_new(const Progress *progress) {
    return (Display){
        .terminal = log_is_terminal(), .last_shown = system_seconds(), .eval_frames = progress->eval_frames};
}

static void describe(const Progress *p, char *text, size_t size) {
    const double speed = progress_speed(p);
    const char *bottleneck = progress_bottleneck(p, true);
    const bool held_up = p->updating > 0 && strcmp(bottleneck, "learner") != 0;
    const Word done = amount((double)p->frames);
    const Word total = amount((double)p->total_frames);
    if (p->actors == 0)
        snprintf(text, size, "%s/%s  waiting for actors", done.text, total.text);
    else
        snprintf(text, size, "%s/%s  return %s (training %s)  %s frames/s  %s left%s%s%s", done.text,
                 total.text, score(p->eval_return).text, score(p->train_return).text, amount(speed).text,
                 duration((double)(p->total_frames - p->frames) / speed).text,
                 held_up ? "  (held up by the " : "", held_up ? bottleneck : "", held_up ? ")" : "");
}

static void draw_bar(const Progress *p, const char *text) {
    enum { WIDEST = 30, TEXT = 66 };
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    const int columns = window.ws_col ? window.ws_col : 80;
    const int width = (int)clamp(columns - TEXT - 4, 4, WIDEST);
    char bar[WIDEST];
    memset(bar, '.', sizeof bar);
    memset(bar, '#', (size_t)(width * p->frames / p->total_frames));
    fprintf(stderr, "\r[%.*s] %.*s\033[K", width, bar, (int)max_of(columns - width - 4, 0), text);
}

void display_update(Display *display, const Progress *p) {
    const double now = system_seconds();
    if (p->eval_frames != display->eval_frames) {
        display->eval_frames = p->eval_frames;
        log_line("%8s  %6s frames  return %s", duration(now - p->started).text,
                 amount((double)p->eval_frames).text, score(p->eval_return).text);
    }
    if (now < display->last_shown + (display->terminal ? BAR_SECONDS : LINE_SECONDS)) return;
    display->last_shown = now;
    char text[256];
    describe(p, text, sizeof text);
    if (display->terminal)
        draw_bar(p, text);
    else
        log_line("%8s  %s", duration(now - p->started).text, text);
}

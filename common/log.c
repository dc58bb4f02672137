#include "common/log.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_terminal(int descriptor) {
    const char *kind = getenv("TERM");
    return isatty(descriptor) && !(kind && strcmp(kind, "dumb") == 0);
}

bool log_is_terminal(void) {
    return is_terminal(STDERR_FILENO);
}

bool log_has_colour(int descriptor) {
    const char *refused = getenv("NO_COLOR");
    return is_terminal(descriptor) && !(refused && *refused);
}

void log_line(const char *format, ...) {
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *c = line; *c; c++)
        if (iscntrl((unsigned char)*c)) *c = '?';
    fprintf(stderr, "%s%s\n", log_is_terminal() ? "\r\033[K" : "", line);
}

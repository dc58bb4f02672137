#include "learner/linear/schedule.h"

#include <stdlib.h>
#include <string.h>

// Matches `words`, with any spaces between their letters, and then a number if one is wanted.
static bool expect(const char **at, const char *words, double *number) {
    for (*at += strspn(*at, " "); *words; *at += strspn(*at, " ")) {
        if (strncasecmp(*at, words++, 1) != 0) return false;
        ++*at;
    }
    if (!number) return true;
    const char *start = *at;
    char *end = nullptr;
    *number = strtod(start, &end);
    *at = end + strspn(end, " ");
    return end != start && isfinite(*number);
}

bool schedule_parse(const char *name, const char *text, Schedule *out, Error *error) {
    const char *at = text;
    Schedule read = {.offset = 1};
    bool ok = expect(&at, "", &read.scale);
    if (ok && *at) {
        read.power = 1;
        ok = expect(&at, "/(k+", &read.offset) && expect(&at, ")", nullptr) &&
             (!*at || (expect(&at, "^", &read.power) && !*at));
    }
    if (!ok)
        return refuse(error,
                      "%s must be a number, or a schedule such as '5/(k+5)' or '1/(k+100)^0.6', not '%s'",
                      name, text);
    if (read.scale < 0 || read.offset <= 0 || read.power < 0 || read.power > 1)
        return refuse(error, "%s = a/(k+b)^p needs a >= 0, b > 0 and p from 0 to 1, unlike '%s'", name, text);
    *out = read;
    return true;
}

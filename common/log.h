#pragma once

// Whether standard error is a terminal that can redraw a line.
bool log_is_terminal(void);

// Whether that file is such a terminal too, and NO_COLOR is unset or empty.
bool log_has_colour(int descriptor);

// Writes one line to standard error, over the progress bar if there is one. Control characters, which
// may have come from a file or a peer, are shown as '?'.
[[gnu::format(printf, 1, 2)]] void log_line(const char *format, ...);

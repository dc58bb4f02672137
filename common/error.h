// Errors are values: a function that can fail returns false or nullptr and fills an Error.
#pragma once

// The first three are the program's exit statuses. After the last, main() starts the command again in Python.
typedef enum { STATUS_OK = 0, STATUS_FAILED = 1, STATUS_BAD_INPUT = 2, STATUS_NEEDS_PYTHON = 3 } Status;

typedef struct {
    Status status;
    char message[1024];
} Error;

[[gnu::format(printf, 3, 4)]] void error_set(Error *error, Status status, const char *format, ...);

// Puts "CONTEXT: " in front of the message.
[[gnu::format(printf, 2, 3)]] void error_prefix(Error *error, const char *format, ...);

// Macros, so that the analysers see the `false` in `return fail(...)`. `refuse` is for bad input.
#define fail(error, ...) (error_set(error, STATUS_FAILED, __VA_ARGS__), false)
#define refuse(error, ...) (error_set(error, STATUS_BAD_INPUT, __VA_ARGS__), false)

#include "cli/python.h"

#include "common/memory.h"
#include "common/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void python_take_over(int count, char **words, Error *error) {
    char host[PATH_MAX];
    char library[PATH_MAX];
    if (!system_installed(host, "lib/fac/python/fac/_host.py", error) ||
        !system_installed(library, "lib/libfac.so", error))
        return;
    char *python = getenv("FAC_PYTHON");
    if (!python || !*python) python = "python3";
    char **command = (char **)memory_new((size_t)count + 4, sizeof *command);
    command[0] = python;
    command[1] = host;
    command[2] = library;
    memcpy((void *)(command + 3), (void *)words, (size_t)count * sizeof *words);
    execvp(python, command); // NOLINT(clang-analyzer-optin.taint.GenericTaint): the user chose it
    error_set(error, STATUS_BAD_INPUT,
              "this task needs Python, and %s cannot be run: %s. FAC_PYTHON names the one to use.", python,
              strerror(errno));
    free((void *)command);
}

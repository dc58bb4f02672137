// Preloaded into fac, this makes its disk fail. It reads the environment:
//   DISK_FOLDER    only calls on this folder, and on what is in it, count
//   DISK_FAULT     which write, fsync or rename goes wrong, from 1; the file DISK_FOLDER.struck then appears
//   DISK_KILLS     if set, the process is killed there. Otherwise the call fails as on a full disk
//   DISK_NO_FLOCK  if set, flock is refused, as on some cluster file systems
// Each fsync adds "INODE SIZE" to DISK_FOLDER.synced, which says what a power cut would leave.
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_long calls;

static bool is_inside(const char *path) {
    const char *folder = getenv("DISK_FOLDER");
    return folder && strncmp(path, folder, strlen(folder)) == 0;
}

static bool is_watched(int descriptor) {
    char link[64];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && is_inside(path);
}

// The C library's own writes do not come through here.
static void note(const char *suffix, long a, long b) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.%s", getenv("DISK_FOLDER"), suffix);
    FILE *file = fopen(path, "ae");
    if (!file) abort();
    fprintf(file, "%ld %ld\n", a, b);
    fclose(file);
}

static bool is_due(void) {
    const char *fault = getenv("DISK_FAULT");
    return fault && ++calls == strtol(fault, nullptr, 10);
}

static int strike(void) {
    note("struck", calls, 0);
    if (getenv("DISK_KILLS")) kill(getpid(), SIGKILL);
    errno = ENOSPC;
    return -1;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
ssize_t write(int descriptor, const void *bytes, size_t size) {
    const bool due = is_watched(descriptor) && is_due();
    const ssize_t wrote = syscall(SYS_write, descriptor, bytes, due ? size / 2 : size);
    return due ? strike() : wrote;
}

// Nothing is really synced, which keeps the tests quick.
int fsync(int descriptor) {
    struct stat status;
    if (!is_watched(descriptor) || fstat(descriptor, &status) != 0) return 0;
    if (is_due()) return strike();
    note("synced", (long)status.st_ino, status.st_size);
    return 0;
}

int rename(const char *from, const char *to) {
    return is_inside(from) && is_due() ? strike() : (int)syscall(SYS_rename, from, to);
}

int flock(int descriptor, int operation) {
    errno = ENOSYS;
    return getenv("DISK_NO_FLOCK") ? -1 : (int)syscall(SYS_flock, descriptor, operation);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

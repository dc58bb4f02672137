#include "learner/storage/lock.h"

#include "common/file.h"
#include "common/log.h"
#include "common/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define LEASE_SECONDS 10.0
#define TRUSTED_SECONDS 3.0 // after a renewal, within which nobody can have taken over
enum { LINE_SIZE = 256, BOOT_ID_SIZE = 36, POLL_MICROSECONDS = 200000 };

// The file is empty, or one line: "BOOT_ID HOST PID STARTED", which is the holder's name, and a count.
typedef struct {
    char text[LINE_SIZE];
} Line;

struct Lock {
    char path[PATH_MAX];
    int descriptor; // holds the flock
    char name[LINE_SIZE - 16];
    pthread_t thread;
    bool held;

    pthread_mutex_t mutex;
    pthread_cond_t closing;
    bool closed, lost;
    unsigned renewals;
    double renewed;
};

// Each read and write opens the file anew, which is what makes NFS ask its server.
static Line read_line(const char *path) {
    Line line = {""};
    FILE *file = fopen(path, "re");
    // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): whoever asks must wait for the answer
    if (file && !fgets(line.text, sizeof line.text, file)) *line.text = '\0';
    if (file) fclose(file);
    return line;
}

static bool write_line(Lock *lock, Error *error) {
    Line line;
    const int size = snprintf(line.text, sizeof line.text, "%s %010u\n", lock->name, lock->renewals++);
    const int descriptor = open(lock->path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) return file_cannot_write(lock->path, error);
    const bool ok = file_write(descriptor, lock->path, (Bytes){line.text, (size_t)size}, error);
    close(descriptor);
    return ok;
}

static bool is_anothers(const Lock *lock) {
    const Line line = read_line(lock->path);
    return *line.text && strncmp(line.text, lock->name, strlen(lock->name)) != 0;
}

static bool in_use(const Lock *lock, const char *folder, Error *error) {
    char host[LINE_SIZE] = "?";
    char process[LINE_SIZE] = "?";
    sscanf(read_line(lock->path).text, "%*s %255s %255s", host, process);
    return refuse(error, "%s is in use by another learner (process %s on %s)", folder, process, host);
}

static bool lease_runs_out(const Lock *lock, const Line *seen) {
    log_line("the last learner did not let go of %s; waiting %g s to be sure that it is gone", lock->path,
             LEASE_SECONDS);
    for (const double end = system_seconds() + LEASE_SECONDS; system_seconds() < end;
         usleep(POLL_MICROSECONDS)) {
        const Line now = read_line(lock->path);
        if (strcmp(now.text, seen->text) != 0) return !*now.text;
    }
    return true;
}

static bool acquire(Lock *lock, const char *folder, Error *error) {
    char host[HOST_NAME_MAX + 1] = "?";
    gethostname(host, sizeof host - 1);
    snprintf(lock->name, sizeof lock->name, "%-36.36s %s %d %.6f",
             read_line("/proc/sys/kernel/random/boot_id").text, host, (int)getpid(), system_seconds());
    if (!file_join(lock->path, folder, LOCK_FILE_NAME, error)) return false;
    lock->descriptor = open(lock->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock->descriptor < 0) return file_cannot_make("write in", folder, error);
    const bool flocked = flock(lock->descriptor, LOCK_EX | LOCK_NB) == 0;
    if (!flocked && errno == EWOULDBLOCK) return in_use(lock, folder, error);

    const Line last = read_line(lock->path);
    const bool gone = !*last.text || (flocked && strncmp(last.text, lock->name, BOOT_ID_SIZE) == 0);
    if (!gone && !lease_runs_out(lock, &last)) return in_use(lock, folder, error);
    if (!write_line(lock, error)) return false;
    if (!flocked || !gone) usleep(POLL_MICROSECONDS); // of two that came together, the last to write wins
    lock->renewed = system_seconds();
    return !is_anothers(lock) || in_use(lock, folder, error);
}

// A renewal that cannot be written is tried again. The run's other writes tell of a failing disk.
static void renew(Lock *lock) {
    const double now = system_seconds();
    lock->lost = lock->lost || is_anothers(lock);
    if (!lock->lost && write_line(lock, &(Error){0})) lock->renewed = now;
}

static void *keep_renewing(void *context) {
    Lock *lock = context;
    pthread_mutex_lock(&lock->mutex);
    while (!lock->closed)
        if (!system_wait_a_second(&lock->closing, &lock->mutex)) renew(lock);
    pthread_mutex_unlock(&lock->mutex);
    return nullptr;
}

Lock *lock_new(const char *folder, Error *error) {
    Lock *lock = memory_new(1, sizeof *lock);
    lock->descriptor = -1;
    pthread_mutex_init(&lock->mutex, nullptr);
    pthread_cond_init(&lock->closing, nullptr);
    lock->held =
        acquire(lock, folder, error) && system_start_thread(&lock->thread, keep_renewing, lock, error);
    if (!lock->held) lock_destroy(&lock);
    return lock;
}

void lock_destroy(Lock **lock) {
    Lock *self = *lock;
    if (!self) return;
    pthread_mutex_lock(&self->mutex);
    self->closed = true;
    pthread_cond_signal(&self->closing);
    pthread_mutex_unlock(&self->mutex);
    if (self->held) pthread_join(self->thread, nullptr);
    if (self->held && !self->lost && !is_anothers(self) && ftruncate(self->descriptor, 0) != 0)
        log_line("cannot empty %s: %s", self->path, strerror(errno));
    if (self->descriptor >= 0) close(self->descriptor);
    pthread_cond_destroy(&self->closing);
    pthread_mutex_destroy(&self->mutex);
    free(self);
    *lock = nullptr;
}

bool lock_check(Lock *lock, Error *error) {
    pthread_mutex_lock(&lock->mutex);
    if (system_seconds() > lock->renewed + TRUSTED_SECONDS) renew(lock);
    const bool lost = lock->lost;
    pthread_mutex_unlock(&lock->mutex);
    return !lost || fail(error, "another learner has taken %s over", lock->path);
}

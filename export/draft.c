#include "export/draft.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const int stopping[DRAFT_SIGNALS] = {SIGINT, SIGTERM, SIGHUP};

// Libraries' threads do not block signals, and pass them on to the main thread, where they wait.
static void pass_on(int number) {
    syscall(SYS_tgkill, getpid(), getpid(), number);
}

static void hold_signals(Draft *draft) {
    sigset_t held;
    sigemptyset(&held);
    for (int i = 0; i < DRAFT_SIGNALS; i++) {
        sigaction(stopping[i], nullptr, &draft->actions[i]);
        if (draft->actions[i].sa_handler != SIG_IGN) sigaddset(&held, stopping[i]);
    }
    pthread_sigmask(SIG_BLOCK, &held, &draft->signals);
    for (int i = 0; i < DRAFT_SIGNALS; i++)
        if (sigismember(&held, stopping[i]))
            sigaction(stopping[i], &(struct sigaction){.sa_handler = pass_on, .sa_flags = SA_RESTART},
                      nullptr);
}

static bool is_free(const char *path) {
    DIR *folder = opendir(path);
    if (!folder) return errno == ENOENT;
    int entries = 0;
    while (entries <= 2 && readdir(folder)) entries++;
    closedir(folder);
    return entries <= 2; // . and ..
}

bool draft_begin(Draft *draft, const char *path, Error *error) {
    if (!is_free(path)) return refuse(error, "%s already exists. Remove it, or choose another name", path);
    if (!realpath(path, draft->path) && snprintf(draft->path, PATH_MAX, "%s", path) >= PATH_MAX)
        return refuse(error, "path too long: %s", path);
    for (size_t end = strlen(draft->path); end > 1 && draft->path[end - 1] == '/';) draft->path[--end] = '\0';

    char copy[PATH_MAX];
    char name[64];
    bool created = false;
    snprintf(name, sizeof name, ".fac-%d.partial", (int)getpid());
    if (!file_join(draft->folder, dirname(memcpy(copy, draft->path, PATH_MAX)), name, error)) return false;
    hold_signals(draft);
    if (file_make_folder(draft->folder, &created, error)) return true;
    error_set(error, STATUS_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
    draft_end(draft);
    return false;
}

bool draft_continue(Error *error) {
    sigset_t waiting;
    sigpending(&waiting);
    for (int i = 0; i < DRAFT_SIGNALS; i++)
        if (sigismember(&waiting, stopping[i])) return fail(error, "stopped");
    return true;
}

static int sync_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return -1;
    const int result = fsync(descriptor) == 0 || errno == EINVAL ? 0 : -1;
    close(descriptor);
    return result;
}

bool draft_commit(Draft *draft, Error *error) {
    if (nftw(draft->folder, sync_entry, 8, FTW_PHYS) != 0 || rename(draft->folder, draft->path) != 0)
        return file_cannot_write(draft->path, error);
    return file_sync_name(draft->path, error);
}

void draft_end(Draft *draft) {
    file_remove_tree(draft->folder);
    for (int i = 0; i < DRAFT_SIGNALS; i++) sigaction(stopping[i], &draft->actions[i], nullptr);
    pthread_sigmask(SIG_SETMASK, &draft->signals, nullptr);
}

#include "export/draft.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int stopping[] = {SIGINT, SIGTERM, SIGHUP};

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
    sigset_t signals;
    sigemptyset(&signals);
    for (int i = 0; i < COUNT(stopping); i++) sigaddset(&signals, stopping[i]);
    pthread_sigmask(SIG_BLOCK, &signals, &draft->signals);
    if (file_make_folder(draft->folder, &created, error)) return true;
    error_set(error, STATUS_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
    draft_end(draft);
    return false;
}

bool draft_continue(Error *error) {
    sigset_t waiting;
    sigpending(&waiting);
    for (int i = 0; i < COUNT(stopping); i++) {
        struct sigaction action;
        sigaction(stopping[i], NULL, &action);
        if (sigismember(&waiting, stopping[i]) && action.sa_handler != SIG_IGN) return fail(error, "stopped");
    }
    return true;
}

static int sync_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)place;
    if (kind != FTW_F) return 0;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return -1;
    const int result = fsync(descriptor);
    close(descriptor);
    return result;
}

bool draft_commit(Draft *draft, Error *error) {
    if (nftw(draft->folder, sync_entry, 8, FTW_PHYS) != 0 || rename(draft->folder, draft->path) != 0)
        return fail(error, "cannot write %s: %s", draft->path, strerror(errno));
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void draft_end(Draft *draft) {
    nftw(draft->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    pthread_sigmask(SIG_SETMASK, &draft->signals, NULL);
}

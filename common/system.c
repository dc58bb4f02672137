#include "common/system.h"

#include "common/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <link.h>
#include <malloc.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

double system_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

uint64_t system_random(void) {
    uint64_t bits = 0;
    while (getrandom(&bits, sizeof bits, 0) < 0 && errno == EINTR) {
    }
    return bits;
}

// The first number in a control file, divided by the second if there is one. "max", -1 and a missing file
// all mean no limit.
static double read_limit(const char *folder, const char *name) {
    char path[2 * PATH_MAX];
    char line[128] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return INFINITY;
    const bool read = fgets(line, sizeof line, file) != nullptr;
    fclose(file);
    char *rest = line;
    const double limit = read ? strtod(line, &rest) : 0;
    const double period = strtod(rest, nullptr);
    if (limit <= 0) return INFINITY;
    return period > 0 ? limit / period : limit;
}

static void tighten(CgroupLimits *limits, const char *folder) {
    const double quota = read_limit(folder, "cpu.cfs_quota_us");
    if (isfinite(quota)) limits->cores = fmin(limits->cores, quota / read_limit(folder, "cpu.cfs_period_us"));
    limits->cores = fmin(limits->cores, read_limit(folder, "cpu.max"));
    limits->memory = fmin(limits->memory, read_limit(folder, "memory.max"));
    limits->memory = fmin(limits->memory, read_limit(folder, "memory.limit_in_bytes"));
}

CgroupLimits system_cgroup_limits(const char *membership, const char *root) {
    CgroupLimits limits = {INFINITY, INFINITY};
    FILE *file = fopen(membership, "re");
    if (!file) return limits;

    // A line is "ID:CONTROLLERS:PATH". Version 2 has no controllers.
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (!controllers || !group) continue;
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/%s%s/", root, controllers, group);
        for (char *end; (end = strrchr(folder + strlen(root), '/'));) {
            *end = '\0';
            tighten(&limits, folder);
        }
    }
    fclose(file);
    return limits;
}

static CgroupLimits own_limits(void) {
    return system_cgroup_limits("/proc/self/cgroup", "/sys/fs/cgroup");
}

int system_cores(void) {
    cpu_set_t allowed;
    const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    const double cores = known ? CPU_COUNT(&allowed) : (double)sysconf(_SC_NPROCESSORS_ONLN);
    return (int)fmax(1, floor(fmin(cores, own_limits().cores)));
}

double system_memory(void) {
    return fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE), own_limits().memory);
}

void system_keep_freed_memory(void) {
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

double system_raise_file_limit(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    getrlimit(RLIMIT_NOFILE, &limit);
    return (double)limit.rlim_cur;
}

bool system_program(char path[PATH_MAX], Error *error) {
    // Once the program has been rebuilt or upgraded, realpath fails and the link has this ending.
    const char *replaced = " (deleted)";
    memset(path, 0, PATH_MAX);
    if (readlink("/proc/self/exe", path, PATH_MAX - 1) <= 0)
        return fail(error, "cannot find this program: %s", strerror(errno));
    if (file_has_ending(path, replaced) && access(path, F_OK) != 0)
        path[strlen(path) - strlen(replaced)] = '\0';
    return true;
}

// This code is in bin/fac, in a library in lib/, or in a module in lib/fac/.
bool system_installed(char path[PATH_MAX], const char *name, Error *error) {
    static const char anchor;
    struct link_map *object = nullptr;
    char self[PATH_MAX];
    if (dladdr1(&anchor, &(Dl_info){0}, (void **)&object, RTLD_DL_LINKMAP) && *object->l_name)
        snprintf(self, sizeof self, "%s", object->l_name);
    else if (!system_program(self, error))
        return false;
    char *folder = dirname(self);
    const char *last = strrchr(folder, '/');
    if (last && strcmp(last, "/fac") == 0) folder = dirname(folder);
    return file_join(path, dirname(folder), name, error);
}

const void *system_module(const char *name, const char *symbol, Error *error) {
    char file[64];
    char path[PATH_MAX];
    snprintf(file, sizeof file, "lib/fac/%s.so", name);
    if (!system_installed(path, file, error)) return nullptr;
    void *module = dlopen(path, RTLD_NOW);
    const void *found = module ? dlsym(module, symbol) : nullptr;
    if (!found) error_set(error, STATUS_FAILED, "cannot load the %s module: %s", name, dlerror());
    return found;
}

bool system_start_thread(pthread_t *thread, void *(*run)(void *), void *context, Error *error) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int code = pthread_create(thread, nullptr, run, context);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return code == 0 || fail(error, "cannot start a thread: %s", strerror(code));
}

bool system_wait_a_second(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec++;
    return pthread_cond_timedwait(condition, mutex, &until) != ETIMEDOUT;
}

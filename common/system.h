// What this process may use of the machine.
#pragma once

#include "common/error.h"

#include <limits.h>
#include <pthread.h>
#include <stdint.h>

// A monotonic clock.
double system_seconds(void);

// From the kernel, for names that must differ. No result may depend on it.
uint64_t system_random(void);

// The cores that the affinity mask and the cgroup's quota allow.
int system_cores(void);

// The bytes of memory that the machine and the cgroup allow.
double system_memory(void);

typedef struct {
    double cores, memory; // infinite where there is no limit
} CgroupLimits;

// The tightest limits, of cgroup v1 or v2, on the groups that the file `membership` lists and on their
// ancestors, with the hierarchy mounted at `root`.
CgroupLimits system_cgroup_limits(const char *membership, const char *root);

// For a process that frees and allocates large messages all the time, and would fault their pages in anew.
void system_keep_freed_memory(void);

// Raises the limit on open files as far as it goes, and returns it.
double system_raise_file_limit(void);

// The path of the running program, or of the one that has replaced it.
bool system_program(char path[PATH_MAX], Error *error);

// A file of this installation of fac, such as "share/fac/models".
bool system_installed(char path[PATH_MAX], const char *name, Error *error);

// What `symbol` names in the module lib/fac/NAME.so, which stays loaded; or nullptr. Modules hold what needs
// a large library that training does not.
const void *system_module(const char *name, const char *symbol, Error *error);

// Starts a thread that leaves all signals to the main thread.
bool system_start_thread(pthread_t *thread, void *(*run)(void *), void *context, Error *error);

// As pthread_cond_wait, but false after a second.
bool system_wait_a_second(pthread_cond_t *condition, pthread_mutex_t *mutex);

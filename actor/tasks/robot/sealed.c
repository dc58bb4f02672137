#include "actor/tasks/robot/sealed.h"

#include "common/memory.h"
#include "common/system.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

typedef struct {
    bool (*work)(void *context, Error *error);
    void *context;
    Error *error;
    bool ok;
} Job;

#define DENY(call)                                                                                           \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOENT)

// The filter belongs to the calling thread, and ends with it.
static bool seal(Error *error) {
    struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  DENY(SYS_open),
                                  DENY(SYS_openat),
                                  DENY(SYS_openat2),
                                  DENY(SYS_creat),
                                  DENY(SYS_stat),
                                  DENY(SYS_lstat),
                                  DENY(SYS_newfstatat),
                                  DENY(SYS_statx),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    const struct sock_fprog filter = {COUNT(steps), steps};
    return (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) ||
           fail(error,
                "task files need the kernel's seccomp filters, to keep a model from reading the disk: %s",
                strerror(errno));
}

static void *run(void *context) {
    Job *job = context;
    job->ok = seal(job->error) && job->work(job->context, job->error);
    return nullptr;
}

bool sealed_run(bool (*work)(void *context, Error *error), void *context, Error *error) {
    Job job = {work, context, error, false};
    pthread_t thread;
    if (!system_start_thread(&thread, run, &job, error)) return false;
    pthread_join(thread, nullptr);
    return job.ok;
}

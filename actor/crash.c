#include "actor/crash.h"

#include "common/memory.h"

#include <execinfo.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { REPORT_SECONDS = 3, MAX_FRAMES = 64, STACK_BYTES = 1 << 18 };

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

// A signal handler has no other way to its context.
static struct {
    CrashReport *_Atomic report;
    void *context;
    pid_t process; // an environment's own children inherit the handlers
    struct sigaction earlier[COUNT(fatal_signals)];
    char stack[STACK_BYTES]; // for when the crash is that there is none left
} watch;

// The report is not safe in a signal handler. If it hangs on a lock that the crash holds, the alarm ends it.
static bool report_once(const char *cause) {
    CrashReport *report = atomic_exchange(&watch.report, nullptr);
    if (!report || getpid() != watch.process) return false;
    void *frames[MAX_FRAMES];
    signal(SIGALRM, SIG_DFL);
    alarm(REPORT_SECONDS);
    backtrace_symbols_fd(frames, backtrace(frames, MAX_FRAMES), STDERR_FILENO);
    report(watch.context, cause);
    alarm(0);
    return true;
}

static void restore_handlers(void) {
    for (int i = 0; i < COUNT(fatal_signals); i++) sigaction(fatal_signals[i], &watch.earlier[i], nullptr);
}

static void on_signal(int number) {
    restore_handlers();
    report_once(strsignal(number));
    raise(number);
}

static void on_exit_call(void) {
    if (report_once("exit was called")) _exit(STATUS_CRASHED);
}

void crash_watch(CrashReport *report, void *context) {
    backtrace(&(void *){nullptr}, 1); // its first call loads a library
    watch.context = context;
    watch.process = getpid();
    watch.report = report;
    stack_t stack;
    if (sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = watch.stack, .ss_size = sizeof watch.stack}, nullptr);
    for (int i = 0; i < COUNT(fatal_signals); i++)
        sigaction(fatal_signals[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK},
                  &watch.earlier[i]);
    atexit(on_exit_call);
}

void crash_unwatch(void) {
    watch.report = nullptr;
    restore_handlers();
}

// A last word from an actor whose environment has crashed or called exit, so that the learner knows which
// episode did it.
#pragma once

// An actor's exit status after its environment called exit. Like death by a signal, it asks for a restart.
enum { STATUS_CRASHED = 70 };

// It runs in a broken process, and is given a few seconds.
typedef void CrashReport(void *context, const char *cause);

// Until crash_unwatch. The trace is printed first, and any earlier handler of the signal runs afterwards.
void crash_watch(CrashReport *report, void *context);
void crash_unwatch(void);

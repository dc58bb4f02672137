#include "learner/storage/scribe.h"

#include "common/system.h"

#include <stdlib.h>
#include <sys/queue.h>

enum { BEHIND_BYTES = 64 << 20 };

typedef struct Entry {
    STAILQ_ENTRY(Entry) link;
    ScribeJob *job;
    int64_t number;
    Bytes bytes;
} Entry;

struct Scribe {
    void *context;
    ScribeJob *permit;
    pthread_t thread;
    bool started;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    STAILQ_HEAD(, Entry) queue; // with the job in progress
    size_t queued_bytes;
    bool stop, failed;
    Error error;
};

static void drop_first(Scribe *s) {
    Entry *entry = STAILQ_FIRST(&s->queue);
    STAILQ_REMOVE_HEAD(&s->queue, link);
    s->queued_bytes -= entry->bytes.size;
    free(entry->bytes.data);
    free(entry);
}

static void *work(void *context) {
    Scribe *s = context;
    pthread_mutex_lock(&s->lock);
    while (!s->failed && !s->stop) {
        const Entry *entry = STAILQ_FIRST(&s->queue);
        if (!entry) {
            pthread_cond_wait(&s->changed, &s->lock);
            continue;
        }
        pthread_mutex_unlock(&s->lock);
        const bool ok = s->permit(s->context, entry->number, entry->bytes, &s->error) &&
                        entry->job(s->context, entry->number, entry->bytes, &s->error);
        pthread_mutex_lock(&s->lock);
        s->failed = !ok;
        drop_first(s);
        pthread_cond_broadcast(&s->changed);
    }
    pthread_mutex_unlock(&s->lock);
    return nullptr;
}

Scribe *scribe_new(void *context, ScribeJob *permit, Error *error) {
    Scribe *s = memory_new(1, sizeof *s);
    s->context = context;
    s->permit = permit;
    STAILQ_INIT(&s->queue);
    pthread_mutex_init(&s->lock, nullptr);
    pthread_cond_init(&s->changed, nullptr);
    s->started = system_start_thread(&s->thread, work, s, error);
    if (!s->started) scribe_destroy(&s);
    return s;
}

void scribe_destroy(Scribe **scribe) {
    Scribe *s = *scribe;
    if (!s) return;
    pthread_mutex_lock(&s->lock);
    s->stop = true;
    pthread_cond_broadcast(&s->changed);
    pthread_mutex_unlock(&s->lock);
    if (s->started) pthread_join(s->thread, nullptr);
    while (!STAILQ_EMPTY(&s->queue)) drop_first(s);
    pthread_cond_destroy(&s->changed);
    pthread_mutex_destroy(&s->lock);
    free(s);
    *scribe = nullptr;
}

void scribe_add(Scribe *s, ScribeJob *job, int64_t number, Bytes bytes) {
    Entry *entry = memory_copy(&(Entry){.job = job, .number = number, .bytes = bytes}, sizeof *entry);
    pthread_mutex_lock(&s->lock);
    STAILQ_INSERT_TAIL(&s->queue, entry, link);
    s->queued_bytes += bytes.size;
    pthread_cond_broadcast(&s->changed);
    pthread_mutex_unlock(&s->lock);
}

// One large job, such as a checkpoint, holds nothing up by itself.
bool scribe_behind(Scribe *s) {
    pthread_mutex_lock(&s->lock);
    const Entry *first = STAILQ_FIRST(&s->queue);
    const bool behind = first && s->queued_bytes - first->bytes.size > BEHIND_BYTES;
    pthread_mutex_unlock(&s->lock);
    return behind;
}

bool scribe_check(Scribe *s, bool wait, Error *error) {
    pthread_mutex_lock(&s->lock);
    while (wait && !s->failed && !STAILQ_EMPTY(&s->queue)) pthread_cond_wait(&s->changed, &s->lock);
    const bool failed = s->failed;
    if (failed) *error = s->error;
    pthread_mutex_unlock(&s->lock);
    return !failed;
}

#include "learner/trainer.h"

#include "common/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { QUEUE = MAX_LAG + 1 };

typedef struct {
    Round *round;
    Version version;
} Slot;

struct Trainer {
    Training *training;
    pthread_t thread;
    bool started;
    int descriptor;
    atomic_bool stop, wants_state;

    pthread_mutex_t lock;
    pthread_cond_t submitted_more;
    Slot slots[QUEUE]; // round k's is k % QUEUE
    int64_t submitted, trained, taken;
    bool paused, busy, failed;
    Error error;
};

static void *train(void *context) {
    Trainer *t = context;
    pthread_mutex_lock(&t->lock);
    while (!t->failed) {
        const double idle_since = system_seconds();
        while ((t->trained == t->submitted || t->paused) && !t->stop)
            pthread_cond_wait(&t->submitted_more, &t->lock);
        if (t->stop) break;
        Slot *slot = &t->slots[t->trained % QUEUE];
        t->busy = true;
        pthread_mutex_unlock(&t->lock);
        bool ok = training_consume(t->training, slot->round, system_seconds() - idle_since, &t->stop,
                                   &slot->version, &t->error);
        if (ok && atomic_exchange(&t->wants_state, false)) {
            slot->version.state = training_save(t->training, &t->error);
            ok = slot->version.state != nullptr;
        }
        pthread_mutex_lock(&t->lock);
        t->busy = false;
        t->trained += ok;
        t->failed = !ok;
        eventfd_write(t->descriptor, 1);
    }
    pthread_mutex_unlock(&t->lock);
    return nullptr;
}

Trainer *trainer_new(Training *training, Error *error) {
    Trainer *t = memory_new(1, sizeof *t);
    t->training = training;
    pthread_mutex_init(&t->lock, nullptr);
    pthread_cond_init(&t->submitted_more, nullptr);
    t->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    t->started = (t->descriptor >= 0 || fail(error, "cannot make an eventfd: %s", strerror(errno))) &&
                 system_start_thread(&t->thread, train, t, error);
    if (!t->started) trainer_destroy(&t);
    return t;
}

void trainer_destroy(Trainer **trainer) {
    Trainer *t = *trainer;
    if (!t) return;
    pthread_mutex_lock(&t->lock);
    t->stop = true;
    pthread_cond_signal(&t->submitted_more);
    pthread_mutex_unlock(&t->lock);
    if (t->started) pthread_join(t->thread, nullptr);
    for (int i = 0; i < QUEUE; i++) {
        round_destroy(&t->slots[i].round);
        version_clear(&t->slots[i].version);
    }
    if (t->descriptor >= 0) close(t->descriptor);
    pthread_cond_destroy(&t->submitted_more);
    pthread_mutex_destroy(&t->lock);
    free(t);
    *trainer = nullptr;
}

void trainer_submit(Trainer *t, Round *round) {
    pthread_mutex_lock(&t->lock);
    t->slots[t->submitted++ % QUEUE].round = round;
    pthread_cond_signal(&t->submitted_more);
    pthread_mutex_unlock(&t->lock);
}

int trainer_descriptor(const Trainer *trainer) {
    return trainer->descriptor;
}

TrainerNews trainer_take(Trainer *t, Version *version, Error *error) {
    TrainerNews news = TRAINER_BUSY;
    Slot done = {0};
    pthread_mutex_lock(&t->lock);
    eventfd_read(t->descriptor, &(eventfd_t){0});
    if (t->taken < t->trained) {
        Slot *slot = &t->slots[t->taken++ % QUEUE];
        done = *slot;
        *slot = (Slot){0};
        news = TRAINER_VERSION;
    } else if (t->failed) {
        *error = t->error;
        news = TRAINER_FAILED;
    }
    pthread_mutex_unlock(&t->lock);
    round_destroy(&done.round);
    *version = done.version;
    return news;
}

void trainer_ask_for_state(Trainer *trainer) {
    trainer->wants_state = true;
}

TrainerNews trainer_pause(Trainer *t) {
    pthread_mutex_lock(&t->lock);
    t->paused = true;
    const TrainerNews news = t->failed ? TRAINER_FAILED : t->busy ? TRAINER_BUSY : TRAINER_IDLE;
    pthread_mutex_unlock(&t->lock);
    return news;
}

#include "learner/broadcast.h"

#include <stdlib.h>

typedef struct {
    int64_t version;
    Policy *policy;
    Bytes encoded; // once an actor has needed it
    bool sent[MAX_ACTORS];
} Held;

struct Broadcast {
    const Plan *plan;
    const PolicyContext *context;
    Held *held; // oldest first
    size_t count, room;
};

Broadcast *broadcast_new(const Plan *plan, const PolicyContext *context) {
    return memory_copy(&(Broadcast){.plan = plan, .context = context}, sizeof(Broadcast));
}

static void release(Held *held) {
    policy_destroy(&held->policy);
    free(held->encoded.data);
}

void broadcast_destroy(Broadcast **broadcast) {
    Broadcast *self = *broadcast;
    if (!self) return;
    for (size_t i = 0; i < self->count; i++) release(&self->held[i]);
    free(self->held);
    free(self);
    *broadcast = NULL;
}

void broadcast_add(Broadcast *b, const Scheduler *scheduler, int64_t version, Policy *policy) {
    size_t kept = 0;
    for (size_t i = 0; i < b->count; i++) {
        if (scheduler_needs(scheduler, b->held[i].version))
            b->held[kept++] = b->held[i];
        else
            release(&b->held[i]);
    }
    b->count = kept + 1;
    b->held = memory_reserve(b->held, &b->room, b->count, sizeof(Held));
    b->held[kept] = (Held){.version = version, .policy = policy};
}

int64_t broadcast_newest(const Broadcast *b) {
    return b->held[b->count - 1].version;
}

// NULL if it is not held.
static Held *find(const Broadcast *b, int64_t version) {
    for (size_t i = 0; i < b->count; i++)
        if (b->held[i].version == version) return &b->held[i];
    return NULL;
}

bool broadcast_holds(const Broadcast *b, int64_t version) {
    return find(b, version) != NULL;
}

Bytes broadcast_encode(const Broadcast *b, int64_t version, int best_member) {
    PolicyContext context = *b->context;
    context.frames = plan_frames(b->plan, version);
    context.best_member = best_member;
    return policy_encode(find(b, version)->policy, &context);
}

static Bytes encoded(const Broadcast *b, Held *held) {
    if (!held->encoded.data) held->encoded = broadcast_encode(b, held->version, 0);
    return held->encoded;
}

static bool restore_one(Broadcast *b, Bytes bytes, int64_t last) {
    PolicyContext context;
    Policy *policy = policy_decode(bytes, &context, &(Error){0});
    if (!policy) return false;
    const int64_t version = context.frames / b->plan->round_frames;
    description_clear(&context.description);
    b->held = memory_reserve(b->held, &b->room, b->count + 1, sizeof(Held));
    b->held[b->count++] = (Held){.version = version, .policy = policy};
    return version >= 0 && version <= last;
}

void broadcast_keep(Broadcast *b, State *state, int64_t first, int64_t last) {
    int64_t count = (int64_t)b->count;
    state_keep_count(state, "versions.count", &count, 1, (int64_t)2 * MAX_OPEN_EVALUATIONS);
    for (int64_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "versions.%d", (int)i);
        Bytes bytes = state_restoring(state) ? (Bytes){0} : encoded(b, &b->held[i]);
        state_keep_bytes(state, name, &bytes);
        if (state_restoring(state) && !restore_one(b, bytes, last)) state_reject(state, name);
    }
    for (int64_t version = first; version <= last; version++)
        if (version + b->plan->lag >= b->plan->random_rounds && !find(b, version))
            state_reject(state, "versions");
}

void broadcast_deliver(Broadcast *b, Server *server, int actor, int64_t version) {
    Held *held = find(b, version);
    if (held->sent[actor]) return;

    const Bytes policy = encoded(b, held);
    Fac__Parameters parameters = FAC__PARAMETERS__INIT;
    parameters.version = version;
    parameters.policy = (ProtobufCBinaryData){policy.size, policy.data};
    parameters.keep = memory_new(b->count, sizeof(int64_t));
    for (size_t i = 0; i < b->count; i++)
        if (b->held[i].sent[actor]) parameters.keep[parameters.n_keep++] = b->held[i].version;
    server_send(server, actor, MESSAGE(PARAMETERS, parameters, &parameters));
    free(parameters.keep);
    held->sent[actor] = true;
}

void broadcast_forget(Broadcast *b, int actor) {
    for (size_t i = 0; i < b->count; i++) b->held[i].sent[actor] = false;
}

#include "learner/broadcast.h"

#include <stdlib.h>

enum { MAX_HELD = 2 * MAX_OPEN_EVALUATIONS }; // of versions, and of averages

typedef struct {
    int64_t name; // a version, or below 0 for an average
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
    *broadcast = nullptr;
}

int64_t broadcast_average(const Broadcast *b, int64_t version) {
    return b->plan->averaging > 0 ? ~version : version;
}

static int64_t version_of(int64_t name) {
    return name < 0 ? ~name : name;
}

// nullptr if it is not held.
static Held *find(const Broadcast *b, int64_t name) {
    for (size_t i = 0; i < b->count; i++)
        if (b->held[i].name == name) return &b->held[i];
    return nullptr;
}

static void hold(Broadcast *b, int64_t name, Policy *policy) {
    b->held = memory_reserve(b->held, &b->room, b->count + 1, sizeof(Held));
    b->held[b->count++] = (Held){.name = name, .policy = policy};
}

static Policy *average_in(const Broadcast *b, int64_t version, const Policy *policy) {
    const float kept = (float)(1 - plan_average_weight(b->plan, version));
    const Policy *before = kept > 0 ? find(b, ~broadcast_newest(b))->policy : policy;
    Policy *average = policy_new(policy);
    for (size_t i = 0; i < policy->value_count; i++)
        average->values[i] = (1 - kept) * policy->values[i] + kept * before->values[i];
    return average;
}

// No round is played with an average.
static bool is_needed(Scheduler *scheduler, int64_t name) {
    return name < 0 ? evaluations_need(scheduler_evaluations(scheduler), ~name)
                    : scheduler_needs(scheduler, name);
}

void broadcast_add(Broadcast *b, Scheduler *scheduler, int64_t version, Policy *policy) {
    Policy *average = b->plan->averaging > 0 ? average_in(b, version, policy) : nullptr;
    size_t kept = 0;
    for (size_t i = 0; i < b->count; i++) {
        if (is_needed(scheduler, b->held[i].name))
            b->held[kept++] = b->held[i];
        else
            release(&b->held[i]);
    }
    b->count = kept;
    hold(b, version, policy);
    if (average) hold(b, ~version, average);
}

int64_t broadcast_newest(const Broadcast *b) {
    return version_of(b->held[b->count - 1].name);
}

bool broadcast_holds_average(const Broadcast *b, int64_t version) {
    return find(b, broadcast_average(b, version)) != nullptr;
}

bool broadcast_fits(const Broadcast *b, const Policy *shape) {
    for (size_t i = 0; i < b->count; i++)
        if (b->held[i].policy->value_count != shape->value_count) return false;
    return true;
}

static Bytes encode(const Broadcast *b, const Held *held, int best_member) {
    PolicyContext context = *b->context;
    context.frames = plan_frames(b->plan, version_of(held->name));
    context.best_member = best_member;
    return policy_encode(held->policy, &context);
}

Bytes broadcast_encode_average(const Broadcast *b, int64_t version, int best_member) {
    return encode(b, find(b, broadcast_average(b, version)), best_member);
}

static Bytes encoded(const Broadcast *b, Held *held) {
    if (!held->encoded.data) held->encoded = encode(b, held, 0);
    return held->encoded;
}

static bool restore_one(Broadcast *b, Bytes bytes, bool average, int64_t last) {
    PolicyContext context;
    Policy *policy = policy_decode(bytes, &context, &(Error){0});
    if (!policy) return false;
    const int64_t version = context.frames / b->plan->round_frames;
    description_clear(&context.description);
    const int64_t name = average ? ~version : version;
    const bool is_new = !find(b, name);
    hold(b, name, policy);
    return is_new && version >= 0 && version <= last;
}

// The versions, or the averages.
static void keep_kind(Broadcast *b, State *state, bool averages, int64_t last) {
    const char *kind = averages ? "averages" : "versions";
    Bytes saved[MAX_HELD] = {0};
    int64_t count = 0;
    for (size_t i = 0; !state_restoring(state) && i < b->count; i++)
        if ((b->held[i].name < 0) == averages) saved[count++] = encoded(b, &b->held[i]);
    char name[32];
    snprintf(name, sizeof name, "%s.count", kind);
    state_keep_count(state, name, &count, 1, MAX_HELD);
    for (int i = 0; i < count; i++) {
        snprintf(name, sizeof name, "%s.%d", kind, i);
        state_keep_bytes(state, name, &saved[i]);
        if (state_restoring(state) && !restore_one(b, saved[i], averages, last)) state_reject(state, name);
    }
}

void broadcast_keep(Broadcast *b, State *state, int64_t first, int64_t last) {
    keep_kind(b, state, false, last);
    if (b->plan->averaging > 0) keep_kind(b, state, true, last);
    for (int64_t version = first; version <= last; version++)
        if (version + b->plan->lag >= b->plan->random_rounds && !find(b, version))
            state_reject(state, "versions");
    if (b->count > 0 && !broadcast_holds_average(b, broadcast_newest(b))) state_reject(state, "averages");
}

void broadcast_deliver(Broadcast *b, Server *server, int actor, int64_t name) {
    Held *held = find(b, name);
    if (held->sent[actor]) return;

    const Bytes policy = encoded(b, held);
    Fac__Parameters parameters = FAC__PARAMETERS__INIT;
    parameters.version = name;
    parameters.policy = (ProtobufCBinaryData){policy.size, policy.data};
    parameters.keep = memory_new(b->count, sizeof(int64_t));
    for (size_t i = 0; i < b->count; i++)
        if (b->held[i].sent[actor]) parameters.keep[parameters.n_keep++] = b->held[i].name;
    server_send(server, actor, MESSAGE(PARAMETERS, parameters, &parameters));
    free(parameters.keep);
    held->sent[actor] = true;
}

void broadcast_forget(Broadcast *b, int actor) {
    for (size_t i = 0; i < b->count; i++) b->held[i].sent[actor] = false;
}

#include "actor/actor.h"

#include "actor/crash.h"
#include "actor/delivery.h"
#include "actor/evaluation.h"
#include "actor/stream.h"
#include "actor/tasks/names.h"
#include "common/log.h"
#include "common/policy_file.h"
#include "common/random.h"
#include "common/system.h"

#include <inttypes.h>
#include <stdlib.h>

// An evaluation looks for segments to play after this many steps.
enum { EVALUATION_SLICE = 16 };

typedef struct {
    int64_t number;
    Policy *policy;
} Version;

typedef struct {
    Stream *stream;
    int64_t last_round;
} Seat;

// All that an actor knows. A Welcome starts it afresh.
typedef struct {
    const char *code;
    Client *client;
    Delivery delivery; // outlasts a Welcome
    TaskSpec task;
    int64_t seed;
    int action_repeat;
    Player *evaluator;
    Seat *seats; // by stream
    Fac__Segment **segments;
    int stream_count;
    Version *versions;
    size_t version_count, version_room;
    Evaluation evaluation; // in progress if it has a policy
    Fac__Evaluated result;

    // For the report of a crash.
    const Stream *playing;
    bool evaluating;
} Actor;

static void forget(Actor *actor) {
    for (int i = 0; i < actor->stream_count; i++) stream_destroy(&actor->seats[i].stream);
    for (size_t i = 0; i < actor->version_count; i++) policy_destroy(&actor->versions[i].policy);
    player_destroy(&actor->evaluator);
    free(actor->seats);
    free((void *)actor->segments);
    free(actor->versions);
    *actor = (Actor){.code = actor->code, .client = actor->client, .delivery = actor->delivery};
}

// Unless the task's files are still on their way.
static bool get_ready(Actor *actor, Error *error) {
    if (delivery_pending(&actor->delivery)) return true;
    actor->task.bundle = actor->delivery.bundle;
    if (task_kind(actor->task.name) == TASK_FILE && !actor->task.bundle) // or it would be read from this disk
        return fail(error, "the learner named a task file, but sent none");
    actor->evaluator = player_new(&actor->task, actor->action_repeat, error);
    if (!actor->evaluator) return false;
    json_t *description = description_to_json(&actor->evaluator->environment->description);
    Fac__Ready ready = FAC__READY__INIT;
    ready.description = json_dumps(description, JSON_COMPACT);
    client_send(actor->client, MESSAGE(READY, ready, &ready));
    free(ready.description);
    json_decref(description);
    return true;
}

static bool on_welcome(Actor *actor, const Fac__Welcome *welcome, Error *error) {
    forget(actor);
    if (welcome->streams < 1 || welcome->streams > MAX_ENVS || welcome->action_repeat < 1)
        return fail(error, "the learner's welcome is malformed");
    if (!task_spec_set_name(&actor->task, welcome->task, error)) return false;
    for (size_t i = 0; i < welcome->n_options; i++)
        if (!task_spec_set_option(&actor->task, welcome->options[i]->key, welcome->options[i]->value, error))
            return false;
    if (actor->code && !task_spec_permit(&actor->task, actor->code, error)) return false;
    actor->seed = welcome->seed;
    actor->stream_count = welcome->streams;
    actor->seats = memory_new((size_t)welcome->streams, sizeof(Seat));
    actor->segments = (Fac__Segment **)memory_new((size_t)welcome->streams, sizeof(Fac__Segment *));
    actor->action_repeat = welcome->action_repeat;
    return delivery_start(&actor->delivery, welcome, actor->client, error) && get_ready(actor, error);
}

static bool on_parameters(Actor *actor, const Fac__Parameters *parameters, Error *error) {
    size_t kept = 0;
    for (size_t i = 0; i < actor->version_count; i++) {
        Version version = actor->versions[i];
        bool keep = version.policy == actor->evaluation.policy;
        for (size_t k = 0; k < parameters->n_keep; k++) keep |= parameters->keep[k] == version.number;
        if (keep)
            actor->versions[kept++] = version;
        else
            policy_destroy(&version.policy);
    }
    actor->version_count = kept;

    PolicyContext context;
    Policy *policy = policy_decode((Bytes){parameters->policy.data, parameters->policy.len}, &context, error);
    if (!policy) return false;
    actor->versions = memory_reserve(actor->versions, &actor->version_room, kept + 1, sizeof(Version));
    actor->versions[actor->version_count++] = (Version){parameters->version, policy};
    const Description *own = &actor->evaluator->environment->description;
    const bool fits = context.description.policy_observation_size == own->policy_observation_size &&
                      context.description.action_count == own->action_count;
    description_clear(&context.description);
    return fits || fail(error, "the learner's policy is for a task of another shape");
}

static const Policy *policy_of(const Actor *actor, int64_t version, Error *error) {
    for (size_t i = 0; i < actor->version_count; i++)
        if (actor->versions[i].number == version) return actor->versions[i].policy;
    error_set(error, STATUS_FAILED,
              "the learner named version %" PRId64 " of the parameters, which it has not sent", version);
    return nullptr;
}

static Stream *stream_at(Actor *actor, int index, int64_t round, Error *error) {
    if (index < 0 || index >= actor->stream_count) {
        error_set(error, STATUS_FAILED, "the learner named stream %d, of %d", index, actor->stream_count);
        return nullptr;
    }
    Seat *seat = &actor->seats[index];
    seat->last_round = round;
    if (seat->stream) return seat->stream;
    Player *player = player_new(&actor->task, actor->action_repeat, error);
    if (player) seat->stream = stream_new(player, actor->seed);
    return seat->stream;
}

static bool on_play(Actor *actor, const Fac__Play *play, Error *error) {
    if (play->n_positions > (size_t)actor->stream_count || play->steps < 1)
        return fail(error, "the learner's job is malformed");
    const Policy *policy = play->warmup ? nullptr : policy_of(actor, play->version, error);
    if (!play->warmup && !policy) return false;

    const double began = system_seconds();
    for (size_t i = 0; i < play->n_positions; i++) {
        Stream *stream = stream_at(actor, play->positions[i]->stream, play->round, error);
        actor->playing = stream;
        actor->segments[i] = stream ? stream_play(stream, play, play->positions[i], policy, error) : nullptr;
        actor->playing = nullptr;
        if (!actor->segments[i]) return false;
    }
    Fac__Segments segments = FAC__SEGMENTS__INIT;
    segments.segments = actor->segments;
    segments.n_segments = play->n_positions;
    segments.seconds = system_seconds() - began;
    client_send(actor->client, MESSAGE(SEGMENTS, segments, &segments));

    // A stream that sat out a whole round has moved elsewhere.
    for (int i = 0; i < actor->stream_count; i++)
        if (actor->seats[i].last_round < play->round - 1) stream_destroy(&actor->seats[i].stream);
    return true;
}

static bool on_evaluate(Actor *actor, const Fac__Evaluate *job, Error *error) {
    const Policy *policy = policy_of(actor, job->version, error);
    if (!policy) return false;
    if (job->member < 0 || job->member >= policy->members)
        return fail(error, "the learner's job is malformed");
    const uint64_t seed = random_key(random_root(actor->seed, RANDOM_EVALUATION), (uint64_t)job->episode);
    actor->evaluation = (Evaluation){.player = actor->evaluator,
                                     .policy = policy,
                                     .member = job->member,
                                     .reset = {.seed = seed, .evaluation = true, .frames = job->frames}};
    fac__evaluated__init(&actor->result);
    actor->result.version = job->version;
    actor->result.episode = job->episode;
    return true;
}

static void evaluate_slice(Actor *actor) {
    actor->evaluating = true;
    const bool over = evaluation_advance(&actor->evaluation, EVALUATION_SLICE);
    actor->evaluating = false;
    if (!over) return;
    actor->result.total = actor->evaluation.total;
    actor->result.fault = actor->evaluation.faulted;
    actor->evaluation.policy = nullptr;
    client_send(actor->client, MESSAGE(EVALUATED, evaluated, &actor->result));
}

static bool on_message(Actor *actor, const Fac__Message *message, Error *error) {
    const Fac__Message__BodyCase kind = message->body_case;
    if (kind == FAC__MESSAGE__BODY_WELCOME) return on_welcome(actor, message->welcome, error);
    if (kind == FAC__MESSAGE__BODY_BUNDLE_PART)
        return delivery_take(&actor->delivery, message->bundle_part, actor->client, error) &&
               get_ready(actor, error);
    if (!actor->evaluator) return fail(error, "the learner sent a job before its welcome");
    if (kind == FAC__MESSAGE__BODY_PARAMETERS) return on_parameters(actor, message->parameters, error);
    if (kind == FAC__MESSAGE__BODY_PLAY) return on_play(actor, message->play, error);
    if (kind == FAC__MESSAGE__BODY_EVALUATE) return on_evaluate(actor, message->evaluate, error);
    return fail(error, "the learner sent a message of an unknown kind");
}

static bool on_farewell(const Fac__Farewell *farewell, Error *error) {
    if (farewell->kind == FAC__FAREWELL__KIND__FINISHED) return true;
    return fail(error, "the learner %s: %s",
                farewell->kind == FAC__FAREWELL__KIND__ABORTED ? "failed" : "refused this actor",
                farewell->reason);
}

static void report_crash(void *context, const char *cause) {
    Actor *actor = context;
    Fac__Failed failed = FAC__FAILED__INIT;
    char reason[256];
    const size_t length = (size_t)snprintf(reason, sizeof reason, "it crashed (%.80s)", cause);
    if (actor->playing) {
        stream_locate(actor->playing, &failed);
        snprintf(reason + length, sizeof reason - length, " in stream %d, episode %" PRId64 ", step %" PRId64,
                 failed.stream, failed.episode, failed.step);
    } else if (actor->evaluating) {
        failed.during = FAC__FAILED__DURING__EVALUATION;
        failed.total = actor->evaluation.total;
        snprintf(reason + length, sizeof reason - length, " in evaluation episode %d", actor->result.episode);
    }
    log_line("fac actor: %s", reason);
    failed.reason = reason;
    client_send(actor->client, MESSAGE(FAILED, failed, &failed));
    client_destroy(&actor->client);
}

bool actor_run(Client *client, const char *code, Error *error) {
    Actor actor = {.code = code, .client = client};
    crash_watch(report_crash, &actor);
    bool ok = true;
    for (bool over = false; ok && !over;) {
        Fac__Message *message = nullptr;
        ok = client_receive(client, !actor.evaluation.policy, &message, error);
        over = message && message->body_case == FAC__MESSAGE__BODY_FAREWELL;
        if (over) {
            ok = on_farewell(message->farewell, error);
        } else if (message) {
            ok = on_message(&actor, message, error);
            Fac__Failed failed = FAC__FAILED__INIT;
            failed.reason = error->message;
            if (!ok) client_send(client, MESSAGE(FAILED, failed, &failed));
        } else if (ok && actor.evaluation.policy) {
            evaluate_slice(&actor);
        }
        message_destroy(&message);
    }
    crash_unwatch();
    forget(&actor);
    delivery_clear(&actor.delivery);
    return ok || client_run_is_over(client);
}

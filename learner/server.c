#include "learner/server.h"

#include "common/bundle.h"
#include "common/log.h"
#include "common/numbers.h"
#include "common/system.h"
#include "learner/scheduler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Open files that actors may not take, so that the run can always be saved.
enum { SPARE_FILES = 64 };
enum { DESCRIPTION_BYTES = 8 << 20 };
enum { REASON_SIZE = sizeof((Error){0}).message };

typedef struct {
    enum { PEER_FREE, PEER_CONNECTED, PEER_LOST } state; // a lost one is yet to be reported
    int silent_beats; // counted, not timed, so that the learner's own stalls lose it no actors
    int allowed_beats;
    Route route;
    char reason[REASON_SIZE];
} Peer;

struct Server {
    const Config *config;
    const Progress *progress;
    Listener *listener;
    size_t most_bytes; // of a message
    char run[KEY_SIZE];
    Peer peers[MAX_ACTORS];
    int peer_limit; // above every peer that has been in use
    int most_peers; // each takes an open file
    int lost_count;
    double last_beat;
    bool closed;
    Fac__Farewell__Kind ending;
    char ending_reason[REASON_SIZE];
};

Server *server_new(const Config *config, Keys *keys, const Progress *progress, Error *error) {
    Listener *listener = listener_new(keys, error);
    if (!listener) return nullptr;
    Server *server = memory_new(1, sizeof *server);
    server->config = config;
    server->progress = progress;
    server->listener = listener;
    server->most_bytes = DESCRIPTION_BYTES;
    server->most_peers = (int)clamp(system_raise_file_limit() - SPARE_FILES, 1, MAX_ACTORS);
    memcpy(server->run, keys->ticket.run, KEY_SIZE);
    return server;
}

void server_destroy(Server **server) {
    if (*server) listener_destroy(&(*server)->listener);
    free(*server);
    *server = nullptr;
}

void server_allow(Server *server, size_t bytes) {
    server->most_bytes = DESCRIPTION_BYTES + bytes;
}

void server_wait(Server *server, int descriptor, double seconds) {
    listener_wait(server->listener, descriptor, server->lost_count ? 0 : seconds);
}

static void lose(Server *server, Peer *peer, const char *reason) {
    if (peer->state != PEER_CONNECTED) return;
    peer->state = PEER_LOST;
    snprintf(peer->reason, sizeof peer->reason, "%s", reason);
    server->lost_count++;
}

void server_send(Server *server, int actor, const Fac__Message *message) {
    Peer *peer = &server->peers[actor];
    if (peer->state == PEER_CONNECTED && !listener_send(server->listener, &peer->route, message))
        lose(server, peer, "its connection closed");
}

static void say_farewell(Server *server, const Route *route, Fac__Farewell__Kind kind, const char *reason) {
    Fac__Farewell farewell = FAC__FAREWELL__INIT;
    farewell.kind = kind;
    farewell.reason = (char *)reason;
    listener_send(server->listener, route, MESSAGE(FAREWELL, farewell, &farewell));
}

void server_refuse(Server *server, int actor, const char *reason) {
    say_farewell(server, &server->peers[actor].route, FAC__FAREWELL__KIND__REFUSED, reason);
    lose(server, &server->peers[actor], reason);
}

static void say_closed(Server *server, const Route *route) {
    say_farewell(server, route, server->ending, server->ending_reason);
}

void server_close(Server *server, Fac__Farewell__Kind kind, const char *reason) {
    server->closed = true;
    server->ending = kind;
    snprintf(server->ending_reason, sizeof server->ending_reason, "%s", reason);
    for (int i = 0; i < server->peer_limit; i++)
        if (server->peers[i].state == PEER_CONNECTED) say_closed(server, &server->peers[i].route);
    server->peer_limit = server->lost_count = 0;
}

static void send_welcome(Server *server, int actor) {
    const Config *config = server->config;
    Fac__Option options[MAX_TASK_OPTIONS];
    Fac__Option *listed[MAX_TASK_OPTIONS];
    for (int i = 0; i < config->task.option_count; i++) {
        listed[i] = &options[i];
        fac__option__init(listed[i]);
        options[i].key = (char *)config->task.options[i].key;
        options[i].value = (char *)config->task.options[i].value;
    }
    Fac__Welcome welcome = FAC__WELCOME__INIT;
    welcome.task = (char *)config->task.name;
    welcome.options = listed;
    welcome.n_options = (size_t)config->task.option_count;
    welcome.seed = config->seed;
    welcome.action_repeat = (int32_t)config->action_repeat;
    welcome.streams = (int32_t)config->envs;
    welcome.bundle_size = config->task.bundle ? config->task.bundle->bytes.size : 0;
    welcome.bundle_hash = config->task.bundle ? config->task.bundle->hash : 0;
    server_send(server, actor, MESSAGE(WELCOME, welcome, &welcome));
}

static void send_bundle_part(Server *server, int actor, uint64_t offset) {
    const Bundle *bundle = server->config->task.bundle;
    if (!bundle || offset >= bundle->bytes.size) {
        server_refuse(server, actor, "it asked for more of the task's files than there is");
        return;
    }
    Fac__BundlePart part = FAC__BUNDLE_PART__INIT;
    part.offset = offset;
    part.data.data = (uint8_t *)bundle->bytes.data + offset;
    part.data.len = (size_t)min_of(BUNDLE_PART_BYTES, (int64_t)(bundle->bytes.size - offset));
    server_send(server, actor, MESSAGE(BUNDLE_PART, bundle_part, &part));
}

static bool check_greeting(const Server *server, const Fac__Hello *hello, Error *error) {
    if (hello->protocol != PROTOCOL_VERSION)
        return fail(error, "it speaks protocol %u, and the learner %d; use one version of fac",
                    hello->protocol, PROTOCOL_VERSION);
    return strcmp(hello->run, server->run) == 0 || fail(error, "its ticket is from another run");
}

static bool send_status(Server *server, const Route *route, const Fac__Hello *inquiry, Error *error) {
    if (!check_greeting(server, inquiry, error)) return false;
    json_t *status = json_pack("{ss}", "task", server->config->task.name);
    json_object_update_new(status, progress_to_json(server->progress));
    char *text = json_dumps(status, JSON_REAL_PRECISION(12));
    listener_send(server->listener, route, MESSAGE(STATUS, status, text));
    free(text);
    json_decref(status);
    return true;
}

static bool admit(Server *server, const Route *route, const Fac__Hello *hello, Error *error) {
    if (!check_greeting(server, hello, error)) return false;
    int actor = 0;
    while (actor < server->peer_limit && server->peers[actor].state != PEER_FREE) actor++;
    if (actor == server->most_peers)
        return fail(error, "the run already has %d actors, the most that %s", actor,
                    actor == MAX_ACTORS ? "fac takes" : "`ulimit -n` allows");
    if (actor == server->peer_limit) server->peer_limit++;
    server->peers[actor] =
        (Peer){.state = PEER_CONNECTED,
               .allowed_beats = (int)clamp(hello->silent_beats, SILENT_BEATS, MAX_SILENT_BEATS),
               .route = *route};
    send_welcome(server, actor);
    return true;
}

static bool greet(Server *server, const Route *route, const Fac__Message *message, Error *error) {
    if (!message) return fail(error, "its greeting is malformed");
    if (message->body_case == FAC__MESSAGE__BODY_HELLO) return admit(server, route, message->hello, error);
    if (message->body_case == FAC__MESSAGE__BODY_INQUIRY)
        return send_status(server, route, message->inquiry, error);
    say_farewell(server, route, FAC__FAREWELL__KIND__REJOIN, "");
    return true;
}

static void meet_stranger(Server *server, const Route *route, const Fac__Message *message) {
    Error error;
    if (server->closed) {
        say_closed(server, route);
    } else if (!greet(server, route, message, &error)) {
        log_line("refused an actor: %s", error.message);
        say_farewell(server, route, FAC__FAREWELL__KIND__REFUSED, error.message);
    }
}

static void refuse_unread(Server *server, int actor, size_t size) {
    char reason[128] = "it sent a malformed message";
    if (size > server->most_bytes)
        snprintf(reason, sizeof reason, "it sent an oversized message: %zu bytes, where the limit is %zu",
                 size, server->most_bytes);
    server_refuse(server, actor, reason);
}

static int find_peer(const Server *server, const Route *route) {
    for (int i = 0; i < server->peer_limit; i++) {
        const Peer *peer = &server->peers[i];
        if (peer->state == PEER_CONNECTED && peer->route.size == route->size &&
            memcmp(peer->route.bytes, route->bytes, route->size) == 0)
            return i;
    }
    return -1;
}

static bool next_message(Server *server, ServerEvent *event) {
    Route route;
    size_t size = 0;
    for (Fac__Message *message;
         listener_receive(server->listener, server->most_bytes, &route, &message, &size);
         message_destroy(&message)) {
        const int actor = find_peer(server, &route);
        if (actor < 0) {
            meet_stranger(server, &route, message);
            continue;
        }
        server->peers[actor].silent_beats = 0;
        if (!message) refuse_unread(server, actor, size);
        if (!message || message->body_case == FAC__MESSAGE__BODY_HEARTBEAT) continue;
        if (message->body_case == FAC__MESSAGE__BODY_BUNDLE_WANTED) {
            send_bundle_part(server, actor, message->bundle_wanted);
            continue;
        }
        *event = (ServerEvent){.actor = actor, .message = message};
        return true;
    }
    return false;
}

static void beat_if_due(Server *server) {
    const double now = system_seconds();
    if (now < server->last_beat + HEARTBEAT_SECONDS) return;
    server->last_beat = now;
    Fac__Heartbeat heartbeat = FAC__HEARTBEAT__INIT;
    for (int i = 0; i < server->peer_limit; i++) {
        Peer *peer = &server->peers[i];
        if (peer->state == PEER_CONNECTED && ++peer->silent_beats > peer->allowed_beats)
            lose(server, peer, "it fell silent");
        server_send(server, i, MESSAGE(HEARTBEAT, heartbeat, &heartbeat));
    }
}

bool server_next(Server *server, ServerEvent *event) {
    if (next_message(server, event)) return true;
    beat_if_due(server);
    for (int i = 0; server->lost_count > 0; i++) {
        if (server->peers[i].state != PEER_LOST) continue;
        server->peers[i].state = PEER_FREE;
        server->lost_count--;
        *event = (ServerEvent){.actor = i, .reason = server->peers[i].reason};
        return true;
    }
    return false;
}

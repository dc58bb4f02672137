#include "actor/client.h"

#include "common/log.h"
#include "common/numbers.h"
#include "common/system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// For a finished run's learner, which may be about to extend it.
#define FINISHED_SECONDS 10.0

struct Client {
    const char *ticket_path, *address;
    Ticket ticket;
    double patience;

    // The actor's thread holds the lock except while it plays. The pulse thread beats for it then.
    pthread_mutex_t lock;
    pthread_cond_t closing;
    pthread_t pulse;
    bool has_pulse, closed;

    Link *link;
    bool welcomed, broken;
    bool paused, out_of_patience;
    double last_beat;
    int64_t silent_beats; // counted, not timed, so that a suspended actor does not wake up out of patience
    int64_t beats_on_link, allowed_beats; // of silence
    int64_t jobs_on_link;
};

static void send_locked(Client *client, const Fac__Message *message) {
    if (!client->link || !link_send(client->link, message)) client->broken = true;
}

static bool beat_if_due(Client *client) {
    const double now = system_seconds();
    if (now < client->last_beat + HEARTBEAT_SECONDS) return false;
    client->last_beat = now;
    Fac__Heartbeat heartbeat = FAC__HEARTBEAT__INIT;
    if (client->welcomed) send_locked(client, MESSAGE(HEARTBEAT, heartbeat, &heartbeat));
    return true;
}

static void *keep_pulse(void *context) {
    Client *client = context;
    pthread_mutex_lock(&client->lock);
    while (!client->closed)
        if (!system_wait_a_second(&client->closing, &client->lock)) beat_if_due(client);
    pthread_mutex_unlock(&client->lock);
    return nullptr;
}

// Returns whether it now names another learner. A ticket that has gone, or was a pipe, stands as it was.
static bool read_ticket_again(Client *client) {
    Ticket ticket = {0};
    struct stat status;
    if (stat(client->ticket_path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !ticket_load(&ticket, client->ticket_path, client->address, &(Error){0}))
        return false;
    const bool moved =
        strcmp(ticket.address, client->ticket.address) != 0 || strcmp(ticket.run, client->ticket.run) != 0;
    client->ticket = ticket;
    return moved;
}

// A new socket, so that nothing queued for the old connection reaches the learner.
static bool connect_anew(Client *client, Error *error) {
    // A segment and an evaluation can be dealt at once. A third job shows that a result has got through.
    const bool fruitless = client->welcomed && client->jobs_on_link < 3;
    client->allowed_beats = fruitless ? min_of(2 * client->allowed_beats, MAX_SILENT_BEATS) : SILENT_BEATS;
    if (client->welcomed) log_line("lost touch with the learner; connecting again");
    link_destroy(&client->link, false);
    client->welcomed = client->broken = false;
    client->beats_on_link = client->jobs_on_link = 0;
    client->link = link_new(&client->ticket, error);
    Fac__Hello hello = FAC__HELLO__INIT;
    hello.protocol = PROTOCOL_VERSION;
    hello.silent_beats = (uint32_t)client->allowed_beats;
    hello.run = client->ticket.run;
    send_locked(client, MESSAGE(HELLO, hello, &hello));
    return client->link != nullptr;
}

static bool await_ticket(Client *client, Error *error) {
    const char *path = client->ticket_path;
    char host[ADDRESS_SIZE];
    if (client->address && !address_parse(client->address, host, &(int){0}, error)) return false;
    const double deadline = system_seconds() + client->patience;
    for (bool told = false; access(path, F_OK) != 0 && errno == ENOENT; told = true) {
        if (system_seconds() >= deadline)
            return fail(error, "no ticket at %s after %g s (see --wait)", path, client->patience);
        if (!told) log_line("waiting for the ticket %s", path);
        usleep(50000);
    }
    return ticket_load(&client->ticket, path, client->address, error);
}

Client *client_new(const char *ticket_path, const char *address, double patience, Error *error) {
    Client *client = memory_new(1, sizeof *client);
    client->ticket_path = ticket_path;
    client->address = address;
    client->patience = patience;
    client->last_beat = system_seconds();
    pthread_mutex_init(&client->lock, nullptr);
    pthread_cond_init(&client->closing, nullptr);
    client->has_pulse = await_ticket(client, error) && connect_anew(client, error) &&
                        system_start_thread(&client->pulse, keep_pulse, client, error);
    if (!client->has_pulse) client_destroy(&client);
    return client;
}

void client_destroy(Client **client) {
    Client *self = *client;
    if (!self) return;
    pthread_mutex_lock(&self->lock);
    self->closed = true;
    pthread_cond_signal(&self->closing);
    pthread_mutex_unlock(&self->lock);
    if (self->has_pulse) pthread_join(self->pulse, nullptr);
    link_destroy(&self->link, self->welcomed);
    pthread_cond_destroy(&self->closing);
    pthread_mutex_destroy(&self->lock);
    free(self);
    *client = nullptr;
}

static bool bear_silence(Client *client, Error *error) {
    const char *address = client->ticket.address;
    client->broken |= client->silent_beats > 0 && read_ticket_again(client);
    if (!client->broken && link_denied(client->link))
        return fail(error, "the learner at %s refused this ticket; it is from another run", address);
    client->silent_beats++;
    const double patience =
        client->ticket.finished ? fmin(client->patience, FINISHED_SECONDS) : client->patience;
    if ((double)client->silent_beats * HEARTBEAT_SECONDS > patience + 2 * HEARTBEAT_SECONDS) {
        client->welcomed = false;
        client->out_of_patience = true;
        if (client->ticket.finished)
            log_line("the run has already finished");
        else if (client->paused)
            log_line("the run was not resumed within %g s (see --wait)", client->patience);
        return fail(
            error,
            "no word from the learner at %s for %g s (see --wait): it is not running, or this ticket is "
            "from another run",
            address, client->patience);
    }
    if (++client->beats_on_link > client->allowed_beats) client->broken = true;
    return true;
}

static bool receive_locked(Client *client, bool idle, Fac__Message **message, Error *error) {
    if (client->broken && !connect_anew(client, error)) return false;
    const bool came = link_receive(client->link, idle ? HEARTBEAT_SECONDS / 2 : 0, message);
    if (beat_if_due(client) && !came) return bear_silence(client, error);
    if (!came) return true;
    if (!*message) return fail(error, "the learner sent a malformed message");

    client->silent_beats = client->beats_on_link = 0;
    const Fac__Message__BodyCase kind = (*message)->body_case;
    const bool farewell = kind == FAC__MESSAGE__BODY_FAREWELL;
    const bool rejoin = farewell && (*message)->farewell->kind == FAC__FAREWELL__KIND__REJOIN;
    const bool pause = farewell && (*message)->farewell->kind == FAC__FAREWELL__KIND__PAUSED;
    if (pause && !client->paused) log_line("the learner has stopped; waiting for it to be resumed");
    if (pause) client->beats_on_link = client->allowed_beats - 1; // give it a moment to close its port
    if (pause || kind == FAC__MESSAGE__BODY_WELCOME) client->paused = pause;
    if (kind == FAC__MESSAGE__BODY_WELCOME) client->welcomed = true;
    if (farewell && !rejoin) client->welcomed = false;
    client->broken |= rejoin;
    client->jobs_on_link += kind == FAC__MESSAGE__BODY_PLAY || kind == FAC__MESSAGE__BODY_EVALUATE;
    if (rejoin || pause || kind == FAC__MESSAGE__BODY_HEARTBEAT) message_destroy(message);
    return true;
}

bool client_receive(Client *client, bool idle, Fac__Message **message, Error *error) {
    *message = nullptr;
    pthread_mutex_lock(&client->lock);
    const bool ok = receive_locked(client, idle, message, error);
    pthread_mutex_unlock(&client->lock);
    return ok;
}

void client_send(Client *client, const Fac__Message *message) {
    pthread_mutex_lock(&client->lock);
    send_locked(client, message);
    pthread_mutex_unlock(&client->lock);
}

bool client_run_is_over(const Client *client) {
    return (client->paused || client->ticket.finished) && client->out_of_patience;
}

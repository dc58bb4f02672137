#include "proto/inquiry.h"

#include "common/system.h"
#include "proto/transport.h"

static json_t *read_answer(const Fac__Message *answer, Error *error) {
    const Fac__Message__BodyCase kind = answer ? answer->body_case : FAC__MESSAGE__BODY__NOT_SET;
    json_t *status = kind == FAC__MESSAGE__BODY_STATUS ? json_loads(answer->status, 0, nullptr) : nullptr;
    if (status) return status;
    if (kind != FAC__MESSAGE__BODY_FAREWELL)
        error_set(error, STATUS_FAILED, "the learner's answer is malformed");
    else if (answer->farewell->kind == FAC__FAREWELL__KIND__REFUSED)
        error_set(error, STATUS_FAILED, "the learner refused to answer: %s", answer->farewell->reason);
    else
        error_set(error, STATUS_FAILED, "the learner is closing");
    return nullptr;
}

json_t *inquire(const Ticket *ticket, double seconds, Error *error) {
    Link *link = link_new(ticket, error);
    if (!link) return nullptr;
    Fac__Hello hello = FAC__HELLO__INIT;
    hello.protocol = PROTOCOL_VERSION;
    hello.run = (char *)ticket->run;
    link_send(link, MESSAGE(INQUIRY, inquiry, &hello));

    Fac__Message *answer = nullptr;
    bool came = false;
    bool denied = false;
    for (const double end = system_seconds() + seconds; !came && !denied && system_seconds() < end;) {
        came = link_receive(link, HEARTBEAT_SECONDS / 5, &answer);
        denied = link_denied(link);
    }
    json_t *status = came ? read_answer(answer, error) : nullptr;
    if (!came && ticket->finished)
        error_set(error, STATUS_FAILED, "the run has finished");
    else if (!came)
        error_set(error, STATUS_FAILED,
                  denied ? "the learner at %s refused this ticket; it is from another run"
                         : "no learner answers at %s: the run has ended or stopped, or is out of reach",
                  ticket->address);
    message_destroy(&answer);
    link_destroy(&link, false);
    return status;
}

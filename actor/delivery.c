#include "actor/delivery.h"

#include <stdlib.h>
#include <string.h>

static void ask(const Delivery *delivery, Client *client) {
    client_send(client, MESSAGE(BUNDLE_WANTED, bundle_wanted, delivery->arrived));
}

bool delivery_start(Delivery *delivery, const Fac__Welcome *welcome, Client *client, Error *error) {
    if (delivery->bundle && delivery->bundle->hash == welcome->bundle_hash) return true;
    delivery_clear(delivery);
    if (welcome->bundle_size == 0) return true;
    if (!bundle_fits(0, welcome->bundle_size, error)) return false;
    delivery->arriving = (Bytes){memory_new(welcome->bundle_size, 1), welcome->bundle_size};
    ask(delivery, client);
    return true;
}

bool delivery_take(Delivery *delivery, const Fac__BundlePart *part, Client *client, Error *error) {
    if (part->offset != delivery->arrived || part->data.len == 0 ||
        part->data.len > delivery->arriving.size - delivery->arrived)
        return fail(error, "the learner sent a part of the task's files that was not asked for");
    memcpy((char *)delivery->arriving.data + delivery->arrived, part->data.data, part->data.len);
    delivery->arrived += part->data.len;
    if (delivery->arrived < delivery->arriving.size) {
        ask(delivery, client);
        return true;
    }
    *delivery = (Delivery){.bundle = bundle_open(delivery->arriving, error)};
    return delivery->bundle;
}

bool delivery_pending(const Delivery *delivery) {
    return delivery->arriving.size > 0;
}

void delivery_clear(Delivery *delivery) {
    bundle_destroy(&delivery->bundle);
    free(delivery->arriving.data);
    *delivery = (Delivery){0};
}

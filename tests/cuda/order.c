/*
 * Work on the double's streams stays pending until the host waits for it. So a missing wait shows
 * every time, and not by the luck of timing.
 */
#include "tests/cuda/double.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_FOLLOWERS = 32
};

typedef struct work {
    struct work *next;
    device_use use;
    char *host, *bytes; /* Of a copy with pinned memory: that, and the bytes that travel. */
    const void *followers[MOST_FOLLOWERS]; /* The streams and events that come after it. */
} work;

static work *pending, **end = &pending;

static const void **place_of(work *earlier, const void *follower) {
    for (int i = 0; i < MOST_FOLLOWERS; i++)
        if (earlier->followers[i] == follower)
            return &earlier->followers[i];
    return NULL;
}

void order_forget(const void *follower) {
    for (work *each = pending; each; each = each->next)
        if (place_of(each, follower))
            *place_of(each, follower) = NULL;
}

void order_follow(const void *follower, const void *leader) {
    for (work *each = pending; each; each = each->next)
        if (place_of(each, leader) && !place_of(each, follower))
            *place_of(each, NULL) = follower;
}

static bool clash(device_use a, device_use b) {
    return (a.writes || b.writes) && a.first < b.first + b.bytes && b.first < a.first + a.bytes;
}

void order_add(const void *stream, device_use use, void *pinned) {
    for (work *each = pending; each; each = each->next)
        if (clash(each->use, use) && !place_of(each, stream))
            breach("two streams use the same memory, and neither waits for the other");
    work *added = *end = calloc(1, sizeof *added);
    char *bytes = pinned ? malloc(use.bytes) : NULL;
    if (!added || (pinned && !bytes))
        abort();
    *added = (work){NULL, use, pinned, bytes, {stream}};
    if (pinned)
        memcpy(bytes, use.first, use.bytes);
    end = &added->next;
}

static void complete(work *done) {
    if (done->host && !done->use.writes)
        memcpy(done->host, done->bytes, done->use.bytes);
    else if (done->host && memcmp(done->host, done->bytes, done->use.bytes) != 0)
        breach("pinned memory changed before its copy was waited for");
    free(done->bytes);
    free(done);
}

void order_wait(const void *follower) {
    for (end = &pending; *end;) {
        work *each = *end;
        if (follower && !place_of(each, follower)) {
            end = &each->next;
            continue;
        }
        *end = each->next;
        complete(each);
    }
}

// Uploads gather in pinned memory. They cross the bus together in a stream of their own, while the GPU still
// works on earlier launches. Only the last step, from the GPU's copy to their places, waits its turn.
#include "learner/compute/cuda/nvidia/nvidia.h"

#include <string.h>

enum { ROOM = 4 << 20, LONGEST_PARCEL = 32 << 10, CHUNK = 16 };

bool nvidia_open_uploads(Nvidia *n) {
    Uploads *u = &n->uploads;
    return nvidia_check(n, cudaMallocHost((void **)&u->host, ROOM + sizeof u->parcels)) &&
           nvidia_check(n, cudaMalloc((void **)&u->device, ROOM + sizeof u->parcels)) &&
           nvidia_check(n, cudaStreamCreateWithFlags(&u->stream, cudaStreamNonBlocking)) &&
           nvidia_check(n, cudaEventCreateWithFlags(&u->arrived, cudaEventDisableTiming));
}

void nvidia_close_uploads(Nvidia *n) {
    Uploads *u = &n->uploads;
    if (u->arrived) cudaEventDestroy(u->arrived);
    if (u->stream) cudaStreamDestroy(u->stream);
    cudaFree(u->device);
    cudaFreeHost(u->host);
}

// Returns where they will be on the GPU.
static const char *append(Uploads *u, const void *bytes, size_t size) {
    const size_t at = u->used;
    memcpy(u->host + at, bytes, size);
    u->used += (size_t)round_up((int64_t)size, CHUNK);
    return u->device + at;
}

void nvidia_send_uploads(Nvidia *n) {
    Uploads *u = &n->uploads;
    if (u->count == 0) return;
    const Parcel *parcels = (const Parcel *)append(u, u->parcels, (size_t)u->count * sizeof(Parcel));
    if (nvidia_check(n, cudaMemcpyAsync(u->device + u->sent, u->host + u->sent, u->used - u->sent,
                                        cudaMemcpyHostToDevice, u->stream)) &&
        nvidia_check(n, cudaEventRecord(u->arrived, u->stream)) &&
        nvidia_check(n, cudaStreamWaitEvent(n->stream, u->arrived, 0)))
        nvidia_check(n, launch_delivery(parcels, u->count, n->stream));
    u->sent = u->used;
    u->count = 0;
}

bool nvidia_wait(Nvidia *n) {
    nvidia_send_uploads(n);
    n->uploads.sent = n->uploads.used = 0;
    return nvidia_check(n, cudaStreamSynchronize(n->stream));
}

// Parcels that go together arrive in any order.
static bool can_join(const Uploads *u, const char *to, size_t bytes) {
    bool apart = u->count < MOST_PARCELS;
    for (const Parcel *p = u->parcels; apart && p < u->parcels + u->count; p++)
        apart = to >= p->to + p->bytes || p->to >= to + bytes;
    return apart;
}

void nvidia_upload(Gpu *gpu, void *device, const void *host, size_t bytes) {
    Nvidia *n = (Nvidia *)gpu;
    Uploads *u = &n->uploads;
    for (size_t done = 0; done < bytes; done += LONGEST_PARCEL) {
        char *to = (char *)device + done;
        const size_t size = (size_t)min_of((int64_t)(bytes - done), LONGEST_PARCEL);
        if (!can_join(u, to, size)) nvidia_send_uploads(n);
        if (u->used + size > ROOM) nvidia_wait(n);
        u->parcels[u->count++] = (Parcel){to, append(u, (const char *)host + done, size), size};
    }
}

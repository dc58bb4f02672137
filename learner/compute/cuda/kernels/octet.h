// A thread's eight neighbouring columns of a row, in whichever forms a tensor has.
#pragma once

#include "learner/compute/cuda/kernels/device.h"

typedef struct {
    float v[OCTET];
} Octet;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares its argument
#define EACH_COLUMN(i) for (int i = 0; (i) < OCTET; (i)++)

// Only the first `left` columns exist. The others are read as 0, and are not written.
typedef struct {
    int member, row, col, left;
} Spot;

DEVICE Spot in_row(Spot at, int row) {
    at.row = row;
    return at;
}

DEVICE bool whole_chunks(const void *start, int left) {
    return left >= OCTET && (uintptr_t)start % sizeof(Chunk) == 0;
}

// An octet as memory has it. Nothing waits for a fetch until it is unpacked, so several can be on their way.
typedef struct {
    Chunk low, high;
    bool half;
} Fetched;

DEVICE Fetched fetch(Tensor t, Spot at) {
    Fetched f = {{{0}}, {{0}}, !t.data};
    if (at.left <= 0 || !(t.data || t.half)) return f;
    const ptrdiff_t offset = tensor_offset(t, at.member, at.row) + at.col;
    if (t.data) {
        const float *from = t.data + offset;
        IN_DEVICE_MEMORY(from);
        if (whole_chunks(from, at.left)) {
            f.low = ((const Chunk *)from)[0];
            f.high = ((const Chunk *)from)[1];
            return f;
        }
        for (int i = 0; i < 4; i++) {
            if (i < at.left) f.low.word[i] = bits_of(from[i]);
            if (i + 4 < at.left) f.high.word[i] = bits_of(from[i + 4]);
        }
        return f;
    }
    const uint16_t *from = t.half + offset;
    IN_DEVICE_MEMORY(from);
    if (whole_chunks(from, at.left))
        f.low = *(const Chunk *)from;
    else
        EACH_COLUMN(i) f.low.word[i / 2] |= (uint32_t)(i < at.left ? from[i] : 0) << 16 * (i % 2);
    return f;
}

DEVICE Octet unpack(Fetched f) {
    Octet x;
    EACH_COLUMN(i) {
        const uint32_t pair = f.low.word[i / 2];
        const uint32_t half = i % 2 ? pair & 0xffff0000 : pair << 16;
        const uint32_t whole = i < 4 ? f.low.word[i % 4] : f.high.word[i % 4];
        x.v[i] = float_of(f.half ? half : whole);
    }
    return x;
}

// An absent tensor gives zeros.
DEVICE Octet load(Tensor t, Spot at) {
    return unpack(fetch(t, at));
}

DEVICE Chunk as_bf16(Octet x) {
    Chunk c;
    for (int i = 0; i < OCTET; i += 2) c.word[i / 2] = pack_bf16(x.v[i], x.v[i + 1]);
    return c;
}

DEVICE void store_chunks(float *to, Octet x) {
    Chunk low;
    Chunk high;
    for (int i = 0; i < 4; i++) {
        low.word[i] = bits_of(x.v[i]);
        high.word[i] = bits_of(x.v[i + 4]);
    }
    ((Chunk *)to)[0] = low;
    ((Chunk *)to)[1] = high;
}

// An absent tensor takes nothing.
DEVICE void store(Tensor t, Spot at, Octet x) {
    if (at.left <= 0 || !tensor_present(t)) return;
    const ptrdiff_t offset = tensor_offset(t, at.member, at.row) + at.col;
    if (t.data) {
        float *to = t.data + offset;
        IN_DEVICE_MEMORY(to);
        if (whole_chunks(to, at.left))
            store_chunks(to, x);
        else
            EACH_COLUMN(i) if (i < at.left) to[i] = x.v[i];
    }
    if (t.half) {
        uint16_t *to = t.half + offset;
        IN_DEVICE_MEMORY(to);
        const Chunk c = as_bf16(x);
        if (whole_chunks(to, at.left))
            *(Chunk *)to = c;
        else
            EACH_COLUMN(i) if (i < at.left) to[i] = (uint16_t)(c.word[i / 2] >> 16 * (i % 2));
    }
}

DEVICE float load_one(Tensor t, int member, int row, int col) {
    const ptrdiff_t offset = tensor_offset(t, member, row) + col;
    return t.data ? t.data[offset] : float_of((uint32_t)t.half[offset] << 16);
}

DEVICE void store_one(Tensor t, int member, int row, int col, float x) {
    const ptrdiff_t offset = tensor_offset(t, member, row) + col;
    if (t.data) t.data[offset] = x;
    if (t.half) t.half[offset] = (uint16_t)pack_bf16(x, 0);
}

DEVICE Octet plus(Octet a, Octet b) {
    EACH_COLUMN(i) a.v[i] += b.v[i];
    return a;
}

DEVICE Octet times(Octet a, Octet b) {
    EACH_COLUMN(i) a.v[i] *= b.v[i];
    return a;
}

DEVICE Octet scaled(Octet x, float scale) {
    EACH_COLUMN(i) x.v[i] *= scale;
    return x;
}

DEVICE float total(Octet x) {
    return ((x.v[0] + x.v[1]) + (x.v[2] + x.v[3])) + ((x.v[4] + x.v[5]) + (x.v[6] + x.v[7]));
}

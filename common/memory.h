// Allocation of things whose size is bounded by the stated limits. These never return nullptr: they abort if
// the system has nothing left. What a user's settings can make huge goes through Compute, and can fail.
#pragma once

#include <stddef.h>
#include <stdio.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

typedef struct {
    void *data;
    size_t size;
} Bytes;

[[gnu::returns_nonnull]] void *memory_new(size_t count, size_t size); // zeroed
[[gnu::returns_nonnull]] void *memory_copy(const void *from, size_t size);
[[gnu::returns_nonnull]] char *memory_copy_text(const char *text);

// Makes room for `count` items in an array that has room for `*capacity`. It grows geometrically.
[[gnu::returns_nonnull]] void *memory_reserve(void *array, size_t *capacity, size_t count, size_t size);

// A stream into memory. After fclose, `text` holds it, with a 0 beyond its size. The caller frees the data.
[[gnu::returns_nonnull]] FILE *memory_stream(Bytes *text);

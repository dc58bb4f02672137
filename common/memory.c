#include "common/memory.h"

#include "common/log.h"

#include <stdlib.h>
#include <string.h>

static void *required(void *memory) {
    if (memory) return memory;
    log_line("fac: out of memory");
    abort();
}

void *memory_new(size_t count, size_t size) {
    return required(calloc(count ? count : 1, size ? size : 1));
}

void *memory_copy(const void *from, size_t size) {
    void *copy = required(malloc(size ? size : 1));
    return size ? memcpy(copy, from, size) : copy;
}

char *memory_copy_text(const char *text) {
    return memory_copy(text, strlen(text) + 1);
}

void *memory_reserve(void *array, size_t *capacity, size_t count, size_t size) {
    if (array && count <= *capacity) return array;
    *capacity = count + *capacity + 1;
    return required(reallocarray(array, *capacity, size));
}

FILE *memory_stream(Bytes *text) {
    return required(open_memstream((char **)&text->data, &text->size));
}

#include "actor/tasks/robot/variant.h"

#include "common/memory.h"
#include "common/numbers.h"

#include <mujoco/mjxmacro.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16 };

typedef struct {
    const char *name;
    void *pointer; // to the model's pointer
    size_t size;
} Array;

static bool is_shared(const Array *array) {
    const char *const heavy[] = {"mesh_", "bvh_", "oct_", "tex_", "hfield_", "skin_"};
    for (int i = 0; i < COUNT(heavy); i++)
        if (strncmp(array->name, heavy[i], strlen(heavy[i])) == 0) return true;
    return false;
}

static size_t own_size(const Array *array) {
    return is_shared(array) ? 0 : (size_t)round_up((int64_t)array->size, ALIGNMENT);
}

#undef MJ_M
#define MJ_M(size) model->size
#define X(type, name, rows, columns)                                                                         \
    {#name, &model->name, sizeof(type) * (size_t)model->rows * (size_t)(columns)},

void variant_init(Variant *variant, const mjModel *original) {
    *variant = (Variant){.model = *original};
    mjModel *model = &variant->model;
    const Array arrays[] = {MJMODEL_POINTERS};
    for (int i = 0; i < COUNT(arrays); i++) variant->size += own_size(&arrays[i]);
    variant->arrays = memory_new(variant->size, 1);
    variant->saved_arrays = memory_new(variant->size, 1);
    char *at = variant->arrays;
    for (int i = 0; i < COUNT(arrays); i++) {
        if (own_size(&arrays[i]) == 0) continue;
        const void *theirs = nullptr;
        memcpy((void *)&theirs, arrays[i].pointer, sizeof theirs);
        memcpy(at, theirs, arrays[i].size);
        memcpy(arrays[i].pointer, (void *)&at, sizeof at);
        at += own_size(&arrays[i]);
    }
}

void variant_clear(Variant *variant) {
    free(variant->arrays);
    free(variant->saved_arrays);
}

void variant_save(Variant *variant) {
    variant->saved = variant->model;
    memcpy(variant->saved_arrays, variant->arrays, variant->size);
}

void variant_restore(Variant *variant) {
    variant->model = variant->saved;
    memcpy(variant->arrays, variant->saved_arrays, variant->size);
}

// A model that one stream may change, and that shares the meshes and textures of the original.
#pragma once

#include <mujoco/mujoco.h>

typedef struct {
    mjModel model, saved;
    char *arrays, *saved_arrays; // those of `model` that are its own
    size_t size;
} Variant;

// The original must outlive it. MuJoCo must never be asked to free or copy `model`.
void variant_init(Variant *variant, const mjModel *original);
void variant_clear(Variant *variant);

void variant_save(Variant *variant);
void variant_restore(Variant *variant);

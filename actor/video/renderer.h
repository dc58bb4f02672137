// Pictures of a MuJoCo model as it now stands. An OpenGL context must be current throughout.
#pragma once

#include "actor/tasks/physics.h"

typedef struct Renderer Renderer;

// The model's camera of that name or number or, for nullptr, the one that best follows the action.
bool camera_choose(mjvCamera *camera, const mjModel *model, const char *name, Error *error);

// It keeps `physics`.
Renderer *renderer_new(const Physics *physics, const mjvCamera *camera, int width, int height, Error *error);
void renderer_destroy(Renderer **renderer);

// RGB, bottom row first.
bool renderer_draw(Renderer *renderer, unsigned char *pixels, Error *error);

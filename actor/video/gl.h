// An OpenGL context with no window. Its library is loaded at run time, so that training needs none.
#pragma once

#include "common/error.h"

typedef struct Gl Gl;

// Makes a context current on this thread: EGL's or else OSMesa's, unless MUJOCO_GL names one of the two.
// OSMesa is also looked for in `folder`.
Gl *gl_open(const char *folder, Error *error);
void gl_close(Gl **gl);

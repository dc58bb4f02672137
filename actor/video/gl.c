#include "actor/video/gl.h"

#include "common/file.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// From the APIs' specifications, so that building needs none of their headers.
enum {
    EGL_SURFACE_TYPE = 0x3033,
    EGL_PBUFFER_BIT = 1,
    EGL_RENDERABLE_TYPE = 0x3040,
    EGL_OPENGL_BIT = 8,
    EGL_NONE = 0x3038,
    EGL_OPENGL_API = 0x30a2,
    EGL_PLATFORM_DEVICE = 0x313f,
    GL_UNSIGNED_BYTE = 0x1401,
    GL_RGBA = 0x1908,
    MAX_DEVICES = 32
};

struct Gl {
    void *library;
    void *display; // EGL's
    void *context;
    uint32_t pixel; // OSMesa's window. MuJoCo draws in a buffer of its own.
};

typedef struct {
    void *(*find)(const char *name);
    unsigned (*query_devices)(int32_t most, void **devices, int32_t *count);
    void *(*get_display)(unsigned platform, void *device, const int32_t *attributes);
    unsigned (*initialise)(void *display, int32_t *major, int32_t *minor);
    unsigned (*choose_config)(void *display, const int32_t *wanted, void **configs, int32_t most,
                              int32_t *count);
    unsigned (*bind_api)(unsigned api);
    void *(*create_context)(void *display, void *config, void *shared, const int32_t *attributes);
    unsigned (*make_current)(void *display, void *draw, void *read, void *context);
    unsigned (*terminate)(void *display);
} Egl;

static bool egl_load(Egl *egl, void *library) {
    *egl = (Egl){.find = dlsym(library, "eglGetProcAddress"),
                 .initialise = dlsym(library, "eglInitialize"),
                 .choose_config = dlsym(library, "eglChooseConfig"),
                 .bind_api = dlsym(library, "eglBindAPI"),
                 .create_context = dlsym(library, "eglCreateContext"),
                 .make_current = dlsym(library, "eglMakeCurrent"),
                 .terminate = dlsym(library, "eglTerminate")};
    if (!egl->find) return false;
    egl->query_devices = egl->find("eglQueryDevicesEXT");
    egl->get_display = egl->find("eglGetPlatformDisplayEXT");
    return egl->query_devices && egl->get_display;
}

static bool egl_try_device(Gl *gl, const Egl *egl, void *device) {
    static const int32_t wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
                                     EGL_NONE};
    void *display = egl->get_display(EGL_PLATFORM_DEVICE, device, nullptr);
    if (!display || !egl->initialise(display, nullptr, nullptr)) return false;
    void *config = nullptr;
    int32_t count = 0;
    if (egl->choose_config(display, wanted, &config, 1, &count) && count > 0 && egl->bind_api(EGL_OPENGL_API))
        gl->context = egl->create_context(display, config, nullptr, nullptr);
    if (gl->context && egl->make_current(display, nullptr, nullptr, gl->context)) {
        gl->display = display;
        return true;
    }
    gl->context = nullptr;
    egl->terminate(display);
    return false;
}

// GPUs come before software in EGL's list.
static bool egl_start(Gl *gl) {
    Egl egl;
    void *devices[MAX_DEVICES];
    int32_t count = 0;
    if (!egl_load(&egl, gl->library) || !egl.query_devices(MAX_DEVICES, devices, &count)) return false;
    for (int i = 0; i < count; i++)
        if (egl_try_device(gl, &egl, devices[i])) return true;
    return false;
}

static bool osmesa_start(Gl *gl) {
    void *(*create)(unsigned format, void *shared) = dlsym(gl->library, "OSMesaCreateContext");
    unsigned char (*make_current)(void *context, void *pixels, unsigned type, int width, int height) =
        dlsym(gl->library, "OSMesaMakeCurrent");
    gl->context = create && make_current ? create(GL_RGBA, nullptr) : nullptr;
    return gl->context && make_current(gl->context, &gl->pixel, GL_UNSIGNED_BYTE, 1, 1);
}

// Drivers leave threads and exit handlers behind, so a library is never unloaded.
static bool try_library(Gl *gl, const char *name, bool (*start)(Gl *gl), Error *error) {
    gl->library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!gl->library) return fail(error, "%s", dlerror());
    if (!start(gl)) return fail(error, "%s has no driver that works here", name);
    // MuJoCo takes its functions from whichever library is global, so only the one that works may be.
    return dlopen(name, RTLD_NOW | RTLD_GLOBAL) || fail(error, "%s", dlerror());
}

static bool try_osmesa(Gl *gl, const char *folder, Error *error) {
    char path[PATH_MAX];
    Error ignored;
    return try_library(gl, "libOSMesa.so.8", osmesa_start, error) ||
           (file_join(path, folder, "libOSMesa.so.8", &ignored) &&
            try_library(gl, path, osmesa_start, &ignored));
}

static bool is_chosen(const char *name) {
    const char *choice = getenv("MUJOCO_GL");
    return choice && strcasecmp(choice, name) == 0;
}

Gl *gl_open(const char *folder, Error *error) {
    Gl *gl = memory_new(1, sizeof *gl);
    Error egl = {.message = "MUJOCO_GL rules it out"};
    Error osmesa = egl;
    if ((!is_chosen("osmesa") && try_library(gl, "libEGL.so.1", egl_start, &egl)) ||
        (!is_chosen("egl") && try_osmesa(gl, folder, &osmesa)))
        return gl;
    error_set(error, STATUS_BAD_INPUT,
              "video needs OpenGL, from EGL (%s) or from OSMesa (%s). Install OSMesa with `apt-get install "
              "libosmesa6`, or with `conda install -c conda-forge ffmpeg mesalib=25.0`",
              egl.message, osmesa.message);
    free(gl);
    return nullptr;
}

void gl_close(Gl **gl) {
    Gl *self = *gl;
    if (!self) return;
    Egl egl;
    if (!self->display) {
        void (*destroy)(void *context) = dlsym(self->library, "OSMesaDestroyContext");
        destroy(self->context);
    } else if (egl_load(&egl, self->library)) {
        egl.make_current(self->display, nullptr, nullptr, nullptr);
        egl.terminate(self->display);
    }
    free(self);
    *gl = nullptr;
}

#include "actor/tasks/physics.h"

#include "common/memory.h"

#include <setjmp.h>
#include <stdlib.h>

typedef struct {
    jmp_buf resume;
    Error *error;
} Trap;

// MuJoCo's handler takes no context, and must not return from an error.
static thread_local Trap *trap;

static void on_message(const mjLogMessage *message) {
    if (message->level != mjLOG_ERROR) return; // the warnings that matter are counted in mjData
    if (!trap) abort();
    error_set(trap->error, STATUS_FAILED, "MuJoCo: %s", message->subject);
    longjmp(trap->resume, 1);
}

void physics_trap_errors(void) {
    mju_setLogHandler(on_message);
}

// Textures are most of a model's memory and of the time to compile it, and physics never reads them.
static void shrink_textures(Physics *physics, mjSpec *spec) {
    size_t capacity = 0;
    for (mjsElement *element = mjs_firstElement(spec, mjOBJ_TEXTURE); element;
         element = mjs_nextElement(spec, element)) {
        mjsTexture *texture = mjs_asTexture(element);
        physics->textures =
            memory_reserve(physics->textures, &capacity, (size_t)physics->texture_count + 1, sizeof *texture);
        physics->textures[physics->texture_count++] = *texture;
        if (texture->builtin != mjBUILTIN_NONE) texture->width = texture->height = 2;
    }
}

mjSpec *physics_parse(const char *path, Error *error) {
    physics_trap_errors();
    char problem[512] = "";
    mjSpec *spec = mj_parseXML(path, nullptr, problem, sizeof problem);
    if (!spec) error_set(error, STATUS_FAILED, "cannot load the model %s: %s", path, problem);
    return spec;
}

bool physics_compile(Physics *physics, mjSpec *spec, const char *path, Error *error) {
    shrink_textures(physics, spec);
    physics->model = mj_compile(spec, nullptr);
    if (!physics->model) return fail(error, "cannot compile the model %s: %s", path, mjs_getError(spec));
    physics->model->opt.disableflags |= mjDSBL_AUTORESET;
    physics->data = mj_makeData(physics->model);
    return true;
}

void physics_clear(Physics *physics) {
    mj_deleteData(physics->data);
    mj_deleteModel(physics->model);
    free(physics->textures);
    *physics = (Physics){0};
}

bool physics_try(Physics *physics, void (*action)(void *context), void *context, Error *error) {
    Trap here;
    here.error = error;
    trap = &here;
    if (setjmp(here.resume)) {
        trap = nullptr;
        return false;
    }
    action(context);
    trap = nullptr;
    for (int warning = mjWARN_BADQPOS; warning <= mjWARN_BADCTRL; warning++)
        if (physics->data->warning[warning].number)
            return fail(error, "the simulation diverged: %s",
                        mju_warningText(warning, (size_t)physics->data->warning[warning].lastinfo));
    return true;
}

void physics_step(Physics *physics, int steps) {
    // The last call left the first half of a step done. Runge-Kutta cannot use it.
    if (physics->model->opt.integrator != mjINT_RK4) {
        mj_step2(physics->model, physics->data);
        steps--;
    }
    for (; steps > 0; steps--) mj_step(physics->model, physics->data);
    mj_step1(physics->model, physics->data);
}

void physics_forward_unactuated(Physics *physics) {
    const int flags = physics->model->opt.disableflags;
    physics->model->opt.disableflags |= mjDSBL_ACTUATION;
    mj_forward(physics->model, physics->data);
    physics->model->opt.disableflags = flags;
}

const char *physics_version(void) {
    return mj_versionString();
}

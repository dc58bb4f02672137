#include "actor/video/renderer.h"

#include "common/memory.h"
#include "common/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { SPARE_GEOMS = 10000, MAX_SHADOW_SIZE = 2048, FAR = 10 /* metres */ };

struct Renderer {
    Physics physics;
    mjvCamera camera;
    mjvOption options;
    mjvScene scene;
    mjrContext context;
    mjrRect area;
    unsigned char *pixels;
};

// A camera that tracks from far away is there for a view of the whole arena.
static int first_camera(const mjModel *model, bool tracking) {
    for (ptrdiff_t i = 0; i < model->ncam; i++)
        if (tracking ? model->cam_mode[i] == mjCAMLIGHT_TRACKCOM && mju_norm3(model->cam_pos + 3 * i) < FAR
                     : model->cam_bodyid[i] == 0)
            return (int)i;
    return -1;
}

static int first_free_body(const mjModel *model) {
    for (int i = 0; i < model->njnt; i++)
        if (model->jnt_type[i] == mjJNT_FREE) return model->jnt_bodyid[i];
    return -1;
}

static bool named_camera(const mjModel *model, const char *name, int *id, Error *error) {
    char names[512] = "";
    for (*id = 0; *id < model->ncam; ++*id) {
        char number[16];
        const char *own = model->names + model->name_camadr[*id];
        snprintf(number, sizeof number, "%d", *id);
        if (strcmp(name, own) == 0 || strcmp(name, number) == 0) return true;
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", *id ? ", " : "",
                 *own ? own : number);
    }
    return refuse(error, "the model has no camera '%s'; it has %s", name, *names ? names : "none");
}

bool camera_choose(mjvCamera *camera, const mjModel *model, const char *name, Error *error) {
    mjv_defaultFreeCamera(model, camera);
    int id = first_camera(model, true);
    if (id < 0 && first_free_body(model) < 0) id = first_camera(model, false);
    if (name && !named_camera(model, name, &id, error)) return false;
    if (id >= 0) {
        camera->type = mjCAMERA_FIXED;
        camera->fixedcamid = id;
    } else if (first_free_body(model) >= 0) {
        camera->type = mjCAMERA_TRACKING;
        camera->trackbodyid = first_free_body(model);
    }
    return true;
}

// A model of nothing but the built-in textures, at their declared sizes and under their own numbers.
static mjModel *compile_textures(const Physics *physics) {
    mjSpec *spec = mj_makeSpec();
    for (int i = 0; i < physics->texture_count; i++) {
        const mjsTexture *from = &physics->textures[i];
        mjsTexture *to = mjs_addTexture(spec, nullptr);
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        mjs_setName(to->element, name);
        to->builtin = mjBUILTIN_FLAT;
        to->width = to->height = 1;
        if (from->builtin == mjBUILTIN_NONE) continue;
        // The members from `type` to `nchannel` describe a built-in texture, and none is a pointer.
        memcpy(&to->type, &from->type, offsetof(mjsTexture, content_type) - offsetof(mjsTexture, type));
    }
    mjModel *model = mj_compile(spec, nullptr);
    mj_deleteSpec(spec);
    return model;
}

static void prepare(void *context) {
    Renderer *r = context;
    mjModel sized = *r->physics.model;
    sized.vis.global.offwidth = r->area.width;
    sized.vis.global.offheight = r->area.height;
    sized.vis.quality.shadowsize = (int)min_of(sized.vis.quality.shadowsize, MAX_SHADOW_SIZE);
    mjv_makeScene(&sized, &r->scene, (int)(sized.ngeom + sized.nsite) + SPARE_GEOMS);
    mjr_makeContext(&sized, &r->context, mjFONTSCALE_100);
    mjr_setBuffer(mjFB_OFFSCREEN, &r->context);

    mjModel *textures = sized.ntex == r->physics.texture_count ? compile_textures(&r->physics) : nullptr;
    for (int i = 0; textures && i < sized.ntex; i++)
        if (r->physics.textures[i].builtin != mjBUILTIN_NONE) mjr_uploadTexture(textures, &r->context, i);
    mj_deleteModel(textures);
}

Renderer *renderer_new(const Physics *physics, const mjvCamera *camera, int width, int height, Error *error) {
    Renderer *r = memory_new(1, sizeof *r);
    r->physics = *physics;
    r->camera = *camera;
    r->area = (mjrRect){0, 0, width, height};
    mjv_defaultOption(&r->options);
    r->options.flags[mjVIS_RANGEFINDER] = 0;
    mjv_defaultScene(&r->scene);
    mjr_defaultContext(&r->context);
    if (!physics_try(&r->physics, prepare, r, error)) renderer_destroy(&r);
    return r;
}

void renderer_destroy(Renderer **renderer) {
    Renderer *self = *renderer;
    if (!self) return;
    mjr_freeContext(&self->context);
    mjv_freeScene(&self->scene);
    free(self);
    *renderer = nullptr;
}

static void draw(void *context) {
    Renderer *r = context;
    mjv_updateScene(r->physics.model, r->physics.data, &r->options, nullptr, &r->camera, mjCAT_ALL,
                    &r->scene);
    mjr_render(r->area, &r->scene, &r->context);
    mjr_readPixels(r->pixels, nullptr, r->area, &r->context);
}

bool renderer_draw(Renderer *renderer, unsigned char *pixels, Error *error) {
    renderer->pixels = pixels;
    return physics_try(&renderer->physics, draw, renderer, error);
}

#include "actor/tasks/suite/model.h"

#include "common/file.h"
#include "common/memory.h"
#include "common/system.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

void model_remove(mjSpec *spec, mjtObj type, const char *const *names) {
    for (; *names; names++) {
        mjsElement *element = mjs_findElement(spec, type, *names);
        if (element) mjs_delete(spec, element);
    }
}

void model_set_floor(mjSpec *spec, double half_width) {
    mjsGeom *floor = mjs_asGeom(mjs_findElement(spec, mjOBJ_GEOM, "floor"));
    if (floor) floor->size[0] = floor->size[1] = half_width;
}

static mjSpec *read_spec(const SuiteTask *task, char path[PATH_MAX], Error *error) {
    char models[PATH_MAX];
    if (!system_installed(models, "share/fac/models", error) ||
        !file_join(path, models, task->domain->model, error))
        return nullptr;
    mjSpec *spec = physics_parse(path, error);
    if (spec && task->domain->edit) task->domain->edit(spec, task->parameter);
    return spec;
}

bool model_load_whole(Physics *physics, const SuiteTask *task, Error *error) {
    char path[PATH_MAX];
    mjSpec *spec = read_spec(task, path, error);
    const bool ok = spec && physics_compile(physics, spec, path, error);
    mj_deleteSpec(spec);
    return ok;
}

static void remove_all(mjSpec *spec, mjtObj type) {
    mjsElement *element = mjs_firstElement(spec, type);
    while (element && mjs_delete(spec, element) == 0) element = mjs_firstElement(spec, type);
}

static void remove_visuals(mjSpec *spec) {
    for (mjsElement *element = mjs_firstElement(spec, mjOBJ_MATERIAL); element;
         element = mjs_nextElement(spec, element))
        for (int role = 0; role < mjNTEXROLE; role++)
            mjs_setInStringVec(mjs_asMaterial(element)->textures, role, "");
    const mjtObj visuals[] = {mjOBJ_TEXTURE, mjOBJ_SKIN, mjOBJ_CAMERA, mjOBJ_LIGHT};
    for (int i = 0; i < COUNT(visuals); i++) remove_all(spec, visuals[i]);
}

static bool is_weighed(const mjSpec *spec, const char *mesh) {
    for (mjsElement *element = mjs_firstElement(spec, mjOBJ_GEOM); element;
         element = mjs_nextElement(spec, element))
        if (strcmp(mjs_getString(mjs_asGeom(element)->meshname), mesh) == 0) return true;
    return false;
}

// Nothing in the suite collides with a mesh: the dog's only give its bones their inertia. The largest are in
// bodies that state their own, and need not be read.
static void remove_weightless_meshes(mjSpec *spec) {
    for (mjsElement *geom = mjs_firstElement(spec, mjOBJ_GEOM), *next; geom; geom = next) {
        next = mjs_nextElement(spec, geom);
        if (mjs_asGeom(geom)->type == mjGEOM_MESH && mjs_getParent(geom)->explicitinertial)
            mjs_delete(spec, geom);
    }
    for (mjsElement *mesh = mjs_firstElement(spec, mjOBJ_MESH), *next; mesh; mesh = next) {
        next = mjs_nextElement(spec, mesh);
        if (!is_weighed(spec, mjs_getString(mjs_getName(mesh)))) mjs_delete(spec, mesh);
    }
}

// Writes down what the compiler worked out from the geoms, so that they may go.
static void fix_inertias(mjSpec *spec, const mjModel *model) {
    spec->compiler.settotalmass = -1;
    for (mjsElement *element = mjs_firstElement(spec, mjOBJ_BODY); element;
         element = mjs_nextElement(spec, element)) {
        const ptrdiff_t id = mjs_getId(element);
        if (id == 0) continue;
        mjsBody *body = mjs_asBody(element);
        body->explicitinertial = true;
        body->mass = model->body_mass[id];
        mju_copy3(body->ipos, &model->body_ipos[3 * id]);
        mju_copy4(body->iquat, &model->body_iquat[4 * id]);
        mju_copy3(body->inertia, &model->body_inertia[3 * id]);
    }
}

static bool is_used(const SuiteDomain *domain, const mjModel *model, mjtObj type, int id) {
    for (int i = 0; i < MAX_SUITE_NAMES && domain->names[i].name; i++) {
        const int named = mj_name2id(model, (int)domain->names[i].type, domain->names[i].name);
        if (domain->names[i].type == type && named == id) return true;
        if (domain->names[i].type == mjOBJ_SENSOR && named >= 0 &&
            model->sensor_objtype[named] == (int)type && model->sensor_objid[named] == id)
            return true;
    }
    for (int i = 0; type == mjOBJ_SITE && i < model->nwrap; i++)
        if (model->wrap_type[i] == mjWRAP_SITE && model->wrap_objid[i] == id) return true;
    return type == mjOBJ_GEOM && !(model->opt.disableflags & (mjDSBL_CONTACT | mjDSBL_CONSTRAINT)) &&
           (model->geom_contype[id] || model->geom_conaffinity[id]);
}

static void remove_unused(mjSpec *spec, const SuiteDomain *domain, const mjModel *model) {
    // They are listed first, since a removal forgets the ids.
    mjsElement **unused =
        memory_new((size_t)(model->nsensor + model->nsite + model->ngeom), sizeof(mjsElement *));
    int count = 0;
    const mjtObj types[] = {mjOBJ_SENSOR, mjOBJ_SITE, mjOBJ_GEOM};
    for (int i = 0; i < COUNT(types); i++)
        for (mjsElement *element = mjs_firstElement(spec, types[i]); element;
             element = mjs_nextElement(spec, element))
            if (!is_used(domain, model, types[i], mjs_getId(element))) unused[count++] = element;
    for (int i = 0; i < count; i++) mjs_delete(spec, unused[i]);
    free(unused);

    remove_all(spec, mjOBJ_MESH);
    remove_all(spec, mjOBJ_HFIELD);
    spec->option.enableflags &= ~mjENBL_ENERGY;
}

static mjModel *compile_lean(const SuiteTask *task, Error *error) {
    char path[PATH_MAX];
    mjSpec *spec = read_spec(task, path, error);
    if (!spec) return nullptr;
    remove_visuals(spec);
    remove_weightless_meshes(spec);
    Physics first = {0};
    Physics second = {0};
    if (physics_compile(&first, spec, path, error)) {
        fix_inertias(spec, first.model);
        remove_unused(spec, task->domain, first.model);
        physics_compile(&second, spec, path, error);
    }
    mjModel *model = second.model;
    second.model = nullptr;
    physics_clear(&first);
    physics_clear(&second);
    mj_deleteSpec(spec);
    mj_clearCache(mj_getCache());
    malloc_trim(0); // the meshes were 100 MB, in pieces that free() alone would keep
    return model;
}

// An actor makes up to a thousand environments of one task, and the dog takes a third of a second to compile.
// So the latest model is kept, and copied. What a caller gets never depends on it.
static const mjModel *copy_lean(Physics *physics, const SuiteTask *task, Error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const SuiteTask *kept_task;
    static mjModel *kept;
    pthread_mutex_lock(&lock);
    if (!kept || kept_task != task) {
        mj_deleteModel(kept);
        kept = compile_lean(task, error);
        kept_task = task;
    }
    if (kept) physics->model = mj_copyModel(nullptr, kept);
    pthread_mutex_unlock(&lock);
    return physics->model;
}

bool model_load_lean(Physics *physics, const SuiteTask *task, Error *error) {
    if (!copy_lean(physics, task, error)) return false;
    physics->data = mj_makeData(physics->model);
    return true;
}

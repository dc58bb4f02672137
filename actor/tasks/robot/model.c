#include "actor/tasks/robot/model.h"

#include "actor/tasks/robot/sealed.h"
#include "common/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// MuJoCo is told that the files lie in this folder, and asks us for whatever is under it.
#define ROOT "/<task>"

// MuJoCo takes a backslash for a slash, so this stands for those in the task file's own path.
#define BACKSLASH '\x1f'

typedef struct {
    const char *task, *model; // the task file's path below ROOT, and the model's from there
    const Bundle *bundle;     // where the files come from; nullptr is the disk
    BundledFile *files;       // those read from the disk, under their absolute paths
    size_t room, size;
    int count;
    Error unread; // about the last file that could not be had
    mjModel *compiled;
} Source;

// Resolves "." and ".." as MuJoCo does, by the text alone. Each part of `out` has a slash before it.
static void simplify(const char *path, char out[PATH_MAX]) {
    char *end = out;
    for (size_t length = 0; *path; path += length + (path[length] != '\0')) {
        length = strcspn(path, "/\\");
        if (length == 2 && strncmp(path, "..", 2) == 0)
            end = end > out ? memrchr(out, '/', (size_t)(end - out)) : out;
        else if (length > (*path == '.') && end - out + length + 2 <= PATH_MAX)
            end = mempcpy(stpcpy(end, "/"), path, length);
    }
    *end = '\0';
}

static void swap_all(char *text, char from, char to) {
    while ((text = strchr(text, from))) *text = to;
}

static void keep(Source *source, const char *path, Bytes content) {
    source->files =
        memory_reserve(source->files, &source->room, (size_t)source->count + 1, sizeof(BundledFile));
    source->files[source->count++] = (BundledFile){memory_copy_text(path), content};
    source->size += content.size;
}

static bool fetch(Source *source, const char *path, Bytes *content) {
    const Bundle read = {.files = source->files, .count = source->count};
    const BundledFile *file =
        source->bundle ? bundle_find(source->bundle, path + 1) : bundle_find(&read, path);
    if (file) *content = file->content;
    if (file || source->bundle) return file;
    if (!bundle_fits(source->count + 1, source->size, &source->unread) ||
        !file_read(path, BUNDLE_MAX_BYTES, content, &source->unread))
        return false;
    keep(source, path, *content);
    return true;
}

static int on_open(mjResource *resource) {
    char path[PATH_MAX];
    simplify(resource->name, path);
    swap_all(path, BACKSLASH, '\\');
    Bytes content;
    if (strncmp(path, ROOT "/", sizeof ROOT) != 0 ||
        !fetch(resource->provider->data, path + strlen(ROOT), &content))
        return false;
    resource->data = memory_copy(&content, sizeof content);
    return true;
}

static int on_read(mjResource *resource, const void **buffer) {
    const Bytes *content = resource->data;
    *buffer = content->data;
    return (int)content->size;
}

static void on_close(mjResource *resource) {
    free(resource->data);
    resource->data = nullptr;
}

// MuJoCo calls this without looking, though its header says that it is optional.
static int on_mount(mjResource *resource) {
    return resource != nullptr;
}

// MuJoCo's message on one line, with the paths as the user knows them.
static bool explain(const Source *source, const char *problem, Error *error) {
    char text[sizeof error->message];
    size_t length = 0;
    const char *cause =
        source->bundle ? "a model is sent to actors with its files, so it must name them by relative paths"
                       : source->unread.message;
    if (!strstr(problem, "opening file")) cause = "";
    while (*problem && length + 1 < sizeof text) {
        if (strncmp(problem, ROOT "/", sizeof ROOT) == 0)
            problem += strlen(ROOT) + (source->bundle != nullptr);
        if (*problem) text[length++] = *problem++;
    }
    text[length] = '\0';
    swap_all(text, '\n', ' ');
    swap_all(text, BACKSLASH, '\\');
    while (length && text[length - 1] == ' ') length--;
    return refuse(error, "MuJoCo cannot load %s: %.*s%s%s%s", source->model, (int)length, text,
                  *cause ? " (" : "", cause, *cause ? ")" : "");
}

static bool compile(void *context, Error *error) {
    Source *source = context;
    char joined[2 * PATH_MAX];
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", source->task);
    swap_all(path, '\\', BACKSLASH);
    snprintf(joined, sizeof joined, ROOT "/%s/../%s", path, source->model);
    simplify(joined, path);
    const mjpResourceProvider provider = {.open = on_open,
                                          .read = on_read,
                                          .close = on_close,
                                          .mount = on_mount,
                                          .unmount = on_mount,
                                          .data = source};
    mjVFS vfs;
    mj_defaultVFS(&vfs);
    mj_mountVFS(&vfs, ROOT, &provider);
    mj_setCacheCapacity(mj_getCache(), 0); // it would hold every mesh a second time
    physics_trap_errors();

    char problem[sizeof error->message] = "";
    mjSpec *spec = mj_parseXML(path, &vfs, problem, sizeof problem);
    if (spec) {
        spec->compiler.usethread = source->bundle != nullptr; // reading from the disk adds to `source`
        source->compiled = mj_compile(spec, &vfs);
    }
    const bool ok = source->compiled || explain(source, spec ? mjs_getError(spec) : problem, error);
    mj_deleteSpec(spec);
    mj_deleteVFS(&vfs);
    return ok;
}

// Leaves out the first `common` bytes of each name.
static Bundle *pack_below(const Source *source, size_t common, Error *error) {
    BundledFile *files = memory_copy(source->files, (size_t)source->count * sizeof *files);
    for (int i = 0; i < source->count; i++) files[i].name += common;
    Bundle *bundle = bundle_pack(files, source->count, error);
    free(files);
    if (bundle && !model_compile(bundle, source->model, error)) bundle_destroy(&bundle);
    return bundle;
}

// Names start from the innermost folder that will do, so they say nothing of where that is. It may lie above
// all the files, since a path can leave a folder and come back. MuJoCo shows us only where a path ends.
static Bundle *pack(const Source *source, Error *error) {
    const char *first = source->files[0].name;
    size_t common = strlen(first);
    for (int i = 1; i < source->count; i++)
        while (strncmp(source->files[i].name, first, common) != 0) common--;
    Bundle *bundle = nullptr;
    for (Error later, *why = error; !bundle && common > 0; common--) {
        if (first[common - 1] != '/') continue;
        bundle = pack_below(source, common, why);
        why = &later;
    }
    return bundle;
}

Bundle *model_gather(const char *path, Bytes text, const char *model, Error *error) {
    Source source = {.task = path, .model = model};
    keep(&source, path, (Bytes){memory_copy(text.data, text.size), text.size});
    const bool ok = compile(&source, error);
    mj_deleteModel(source.compiled);
    Bundle *bundle = ok ? pack(&source, error) : nullptr;
    for (int i = 0; i < source.count; i++) {
        free(source.files[i].name);
        free(source.files[i].content.data);
    }
    free(source.files);
    return bundle;
}

static void free_model(void *model) {
    mj_deleteModel(model);
}

const mjModel *model_compile(Bundle *bundle, const char *model, Error *error) {
    Source source = {.task = bundle->files[0].name, .model = model, .bundle = bundle};
    if (!bundle->compiled && sealed_run(compile, &source, error)) {
        source.compiled->opt.disableflags |= mjDSBL_AUTORESET;
        source.compiled->vis.global.bvactive = false; // a debugging aid that costs time at every step
        bundle->compiled = source.compiled;
        bundle->free_compiled = free_model;
    }
    return bundle->compiled;
}

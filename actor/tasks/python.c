#include "actor/tasks/python.h"

#include "actor/tasks/plugin.h"

#include <dlfcn.h>

// These few functions of Python's stable ABI are looked up in the running process, so that one build serves
// every version of Python, and needs none.
#define PYTHON(result, name, ...) ((result (*)(__VA_ARGS__))dlsym(RTLD_DEFAULT, #name))

bool python_is_here(Error *error) {
    if (dlsym(RTLD_DEFAULT, "Py_IsInitialized")) return true;
    error_set(error, STATUS_NEEDS_PYTHON, "this task needs Python");
    return false;
}

static const FacPlugin *find_table(void) {
    const int lock = PYTHON(int, PyGILState_Ensure, void)();
    void *module = PYTHON(void *, PyImport_ImportModule, const char *)("fac._bridge");
    void *address =
        module ? PYTHON(void *, PyObject_GetAttrString, void *, const char *)(module, "TABLE_ADDRESS")
               : nullptr;
    const FacPlugin *table = address ? PYTHON(void *, PyLong_AsVoidPtr, void *)(address) : nullptr;
    if (!table) PYTHON(void, PyErr_Print, void)();
    PYTHON(void, Py_DecRef, void *)(address);
    PYTHON(void, Py_DecRef, void *)(module);
    PYTHON(void, PyGILState_Release, int)(lock);
    return table;
}

// The first option is the task's name.
Environment *python_create(const TaskSpec *spec, Error *error) {
    if (!python_is_here(error)) return nullptr;
    const FacPlugin *table = find_table();
    FacOption options[1 + MAX_TASK_OPTIONS] = {{"", spec->code}};
    if (!table) error_set(error, STATUS_FAILED, "fac's Python package cannot be imported");
    Environment *environment =
        table ? plugin_create(table, options, 1 + plugin_options(spec, options + 1), error) : nullptr;
    if (!environment) error_prefix(error, "%s", spec->code);
    return environment;
}

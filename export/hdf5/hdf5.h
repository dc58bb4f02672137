// The little of HDF5 that datasets need. It is a module, so that training never loads the library.
#pragma once

#include "common/error.h"

#include <stdint.h>

typedef int64_t Hdf5Id; // an open file or group; negative after a failure

typedef enum { HDF5_FLOAT, HDF5_DOUBLE, HDF5_BOOL } Hdf5Type;

// An array's first dimension, and the product of the others.
typedef struct {
    int64_t rows, columns;
} Hdf5Shape;

typedef void Hdf5Visitor(void *context, const char *name, Hdf5Shape shape);

// Names are paths within a file or a group.
typedef struct {
    Hdf5Id (*create)(const char *path);
    Hdf5Id (*open)(const char *path);
    Hdf5Id (*create_group)(Hdf5Id parent, const char *name);
    Hdf5Id (*open_group)(Hdf5Id parent, const char *name);
    bool (*close)(Hdf5Id id);

    // With 0 columns, the array has one dimension.
    bool (*write)(Hdf5Id group, const char *name, Hdf5Type type, Hdf5Shape shape, const void *values);
    bool (*set_attribute)(Hdf5Id group, const char *name, int64_t value);

    int64_t (*count)(Hdf5Id group); // of its members
    // Whether that is an array of numbers or booleans.
    bool (*shape)(Hdf5Id group, const char *name, Hdf5Shape *shape);
    bool (*read)(Hdf5Id group, const char *name, double *values);
    // Each such array in a group and the groups below it.
    void (*visit)(Hdf5Id group, const char *name, Hdf5Visitor *visitor, void *context);
} Hdf5;

extern const Hdf5 hdf5_module;

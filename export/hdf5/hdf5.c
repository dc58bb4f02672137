#include "export/hdf5/hdf5.h"

#include <hdf5.h>

// The library would print its errors, and crash at exit over a file that a full disk kept it from closing.
// Its locks fail on cluster file systems, and no file here has two users.
static hid_t access_properties(void) {
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    const hid_t properties = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 10, 7)
    H5Pset_file_locking(properties, false, true);
#endif
    return properties;
}

// Its cache of names and headers would otherwise grow to hundreds of megabytes over many episodes.
static void limit_cache(hid_t properties) {
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(properties, &cache);
    cache.max_size = cache.initial_size;
    H5Pset_mdc_config(properties, &cache);
}

static Hdf5Id start(const char *path, bool create) {
    const hid_t properties = access_properties();
    limit_cache(properties);
    const hid_t file = create ? H5Fcreate(path, H5F_ACC_EXCL, H5P_DEFAULT, properties)
                              : H5Fopen(path, H5F_ACC_RDONLY, properties);
    H5Pclose(properties);
    return file;
}

static Hdf5Id create_file(const char *path) {
    return start(path, true);
}

static Hdf5Id open_file(const char *path) {
    return start(path, false);
}

static Hdf5Id create_group(Hdf5Id parent, const char *name) {
    return H5Gcreate2(parent, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
}

static Hdf5Id open_group(Hdf5Id parent, const char *name) {
    return H5Gopen2(parent, name, H5P_DEFAULT);
}

static bool close_id(Hdf5Id id) {
    return (H5Iget_type(id) == H5I_FILE ? H5Fclose(id) : H5Gclose(id)) >= 0;
}

// h5py takes this enumeration for NumPy's bool.
static hid_t type_new(Hdf5Type type) {
    if (type != HDF5_BOOL) return H5Tcopy(type == HDF5_FLOAT ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE);
    const hid_t boolean = H5Tenum_create(H5T_NATIVE_INT8);
    H5Tenum_insert(boolean, "FALSE", &(int8_t){0});
    H5Tenum_insert(boolean, "TRUE", &(int8_t){1});
    return boolean;
}

static bool write_array(Hdf5Id group, const char *name, Hdf5Type type, Hdf5Shape shape, const void *values) {
    const hid_t element = type_new(type);
    const hid_t space = H5Screate_simple(shape.columns ? 2 : 1,
                                         (hsize_t[]){(hsize_t)shape.rows, (hsize_t)shape.columns}, nullptr);
    const hid_t array = H5Dcreate2(group, name, element, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const bool written = H5Dwrite(array, element, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    H5Sclose(space);
    H5Tclose(element);
    return H5Dclose(array) >= 0 && written;
}

static bool set_attribute(Hdf5Id group, const char *name, int64_t value) {
    const hid_t space = H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(group, name, H5T_NATIVE_INT64, space, H5P_DEFAULT, H5P_DEFAULT);
    const bool written = H5Awrite(attribute, H5T_NATIVE_INT64, &value) >= 0;
    H5Sclose(space);
    return H5Aclose(attribute) >= 0 && written;
}

static int64_t count_members(Hdf5Id group) {
    H5G_info_t info;
    return H5Gget_info(group, &info) < 0 ? 0 : (int64_t)info.nlinks;
}

static bool array_shape(Hdf5Id group, const char *name, Hdf5Shape *shape) {
    const hid_t array = H5Dopen2(group, name, H5P_DEFAULT);
    if (array < 0) return false;
    const hid_t element = H5Dget_type(array);
    const hid_t space = H5Dget_space(array);
    const H5T_class_t kind = H5Tget_class(element);
    hsize_t sizes[H5S_MAX_RANK] = {0};
    const int rank = H5Sget_simple_extent_dims(space, sizes, nullptr);
    H5Sclose(space);
    H5Tclose(element);
    H5Dclose(array);

    double columns = 1;
    for (int i = 1; i < rank; i++) columns *= (double)sizes[i];
    if (rank < 1 || sizes[0] > INT32_MAX || columns > INT32_MAX) return false;
    *shape = (Hdf5Shape){(int64_t)sizes[0], (int64_t)columns};
    return kind == H5T_FLOAT || kind == H5T_INTEGER || kind == H5T_ENUM;
}

static bool read_array(Hdf5Id group, const char *name, double *values) {
    const hid_t array = H5Dopen2(group, name, H5P_DEFAULT);
    const bool read = H5Dread(array, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    H5Dclose(array);
    return read;
}

typedef struct {
    Hdf5Visitor *visitor;
    void *context;
} Visit;

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    const Visit *visit = context;
    Hdf5Shape shape;
    if (link->type == H5L_TYPE_HARD && array_shape(group, name, &shape))
        visit->visitor(visit->context, name, shape);
    return 0;
}

static void visit_arrays(Hdf5Id group, const char *name, Hdf5Visitor *visitor, void *context) {
    H5Lvisit_by_name(group, name, H5_INDEX_NAME, H5_ITER_INC, visit_link, &(Visit){visitor, context},
                     H5P_DEFAULT);
}

const Hdf5 hdf5_module = {create_file,   open_file,     create_group, open_group, close_id,    write_array,
                          set_attribute, count_members, array_shape,  read_array, visit_arrays};

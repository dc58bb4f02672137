#include "learner/linear/output.h"

#include "common/csv.h"

#include <inttypes.h>
#include <math.h>

json_t *json_of_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_of_vector(const double *values, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++) json_array_append_new(array, json_of_number(values[i]));
    return array;
}

json_t *json_of_array(const double *values, const int *shape) {
    if (!shape[1]) return json_of_vector(values, shape[0]);
    size_t stride = 1;
    for (const int *size = shape + 1; *size; size++) stride *= (size_t)*size;
    json_t *array = json_array();
    for (int i = 0; i < shape[0]; i++, values += stride)
        json_array_append_new(array, json_of_array(values, shape + 1));
    return array;
}

int64_t curve_step(int64_t point, int64_t points, int64_t steps) {
    return point == 0 ? 0 : point * steps / points;
}

void curve_header(FILE *file, const char *names) {
    if (file) fprintf(file, "label,seed,step,%s\n", names);
}

void curve_row(FILE *file, const char *label, int64_t seed, int64_t step, const double *values, int count) {
    if (!file) return;
    csv_write_field(file, label);
    fprintf(file, ",%" PRId64 ",%" PRId64, seed, step);
    for (int i = 0; i < count; i++) fprintf(file, ",%.10g", values[i]);
    fputc('\n', file);
}

// Results as JSON, and curves as CSV.
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

// Nested arrays of a shape that ends with 0. A number that is not finite becomes null.
json_t *json_of_array(const double *values, const int *shape);
json_t *json_of_vector(const double *values, int count);
json_t *json_of_number(double value);

// The step of the `point`th of `points` + 1 evenly spaced ones, from 0 to `steps`.
int64_t curve_step(int64_t point, int64_t points, int64_t steps);

// With no file, these do nothing. `names` are separated by commas.
void curve_header(FILE *file, const char *names);
void curve_row(FILE *file, const char *label, int64_t seed, int64_t step, const double *values, int count);

// A view of a stack of matrices in a device's memory. Views own nothing, and are passed by value.
#pragma once

#include "common/anywhere.h"

#include <stddef.h>
#include <stdint.h>

// A tensor is held in fp32, in bf16 or in both, with the same strides. Operations write every form that it
// has. The zeroed Tensor is "absent". A stack of one matrix stands for every member.
typedef struct {
    float *data;
    uint16_t *half;
    int members, rows, cols;
    ptrdiff_t member_stride, row_stride; // in elements
} Tensor;

#define NO_TENSOR ((Tensor){0})

ANYWHERE bool tensor_present(Tensor t) {
    return t.rows > 0;
}

// Where a row starts, in elements.
ANYWHERE ptrdiff_t tensor_offset(Tensor t, int member, int row) {
    return (t.members > 1 ? member * t.member_stride : 0) + row * t.row_stride;
}

// That row of the fp32 form.
ANYWHERE float *tensor_at(Tensor t, int member, int row) {
    return t.data + tensor_offset(t, member, row);
}

ANYWHERE Tensor tensor_shift(Tensor t, ptrdiff_t elements) {
    if (t.data) t.data += elements;
    if (t.half) t.half += elements;
    return t;
}

ANYWHERE Tensor tensor_members(Tensor t, int first, int count) {
    if (t.members <= 1) return t;
    t.members = count;
    return tensor_shift(t, first * t.member_stride);
}

ANYWHERE Tensor tensor_member(Tensor t, int index) {
    return tensor_members(t, index, 1);
}

ANYWHERE Tensor tensor_rows(Tensor t, int first, int count) {
    if (!tensor_present(t)) return t;
    t.rows = count;
    return tensor_shift(t, first * t.row_stride);
}

ANYWHERE Tensor tensor_cols(Tensor t, int first, int count) {
    t.cols = count;
    return tensor_shift(t, first);
}

// [members, rows, cols] as [1, members * rows, cols]. The rows must be evenly spaced.
ANYWHERE Tensor tensor_join(Tensor t) {
    if (t.rows == 1 && t.members > 1) t.row_stride = t.member_stride;
    t.rows *= t.members;
    t.members = 1;
    return t;
}

// [1, members * rows, cols] as [members, rows, cols].
ANYWHERE Tensor tensor_split(Tensor t, int members) {
    t.members = members;
    t.rows /= members;
    t.member_stride = t.rows * t.row_stride;
    return t;
}

// The start of each member's storage as a packed [rows, cols] matrix.
ANYWHERE Tensor tensor_reshape(Tensor t, int rows, int cols) {
    t.rows = rows;
    t.cols = cols;
    t.row_stride = cols;
    return t;
}

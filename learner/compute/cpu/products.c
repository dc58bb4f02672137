#include "learner/compute/cpu/products.h"

#include "learner/compute/cpu/cpu.h"

#include <cblas.h>
#include <dnnl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// oneDNN's threads are OpenMP's. The header belongs to the compiler, and not every compiler has it.
void omp_set_num_threads(int threads);

void products_confine_thread(void) {
    omp_set_num_threads(1);
}

void cpu_library_versions(char *text, size_t size) {
    const char *blas = openblas_get_config(); // "OpenBLAS VERSION OPTIONS..."
    const char *version = blas + strcspn(blas, " ") + 1;
    const dnnl_version_t *dnnl = dnnl_version();
    snprintf(text, size, "OpenBLAS %.*s\noneDNN %d.%d.%d", (int)strcspn(version, " "), version, dnnl->major,
             dnnl->minor, dnnl->patch);
}

void product_fp32(Tensor out, Tensor a, Tensor b, int flags) {
    const bool ta = flags & TRANSPOSE_A;
    const bool tb = flags & TRANSPOSE_B;
    const float beta = flags & ACCUMULATE ? 1 : 0;
    if (out.rows == 1) {
        cblas_sgemv(CblasRowMajor, tb ? CblasNoTrans : CblasTrans, b.rows, b.cols, 1, b.data,
                    (int)b.row_stride, a.data, ta ? (int)a.row_stride : 1, beta, out.data, 1);
        return;
    }
    cblas_sgemm(CblasRowMajor, ta ? CblasTrans : CblasNoTrans, tb ? CblasTrans : CblasNoTrans, out.rows,
                out.cols, ta ? a.rows : a.cols, 1, a.data, (int)a.row_stride, b.data, (int)b.row_stride, beta,
                out.data, (int)out.row_stride);
}

enum { ARG_A, ARG_B, ARG_OUT, ARG_SCRATCH, ARG_COUNT };

typedef struct {
    int64_t m, n, k, a_stride, b_stride, out_stride, flags, half_out;
} Shape;

typedef struct {
    Shape shape;
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[ARG_COUNT];
    size_t scratch_bytes;
} Kernel;

struct Products {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    Kernel *kernels;
    size_t count, capacity;
};

Products *products_new(void) {
    Products *products = memory_new(1, sizeof *products);
    if (dnnl_engine_create(&products->engine, dnnl_cpu, 0) != dnnl_success ||
        dnnl_stream_create(&products->stream, products->engine, dnnl_stream_default_flags) != dnnl_success)
        products_destroy(&products);
    return products;
}

static void release(Kernel *kernel) {
    dnnl_primitive_destroy(kernel->primitive);
    for (int i = 0; i < ARG_COUNT; i++) dnnl_memory_destroy(kernel->arguments[i].memory);
}

void products_destroy(Products **products) {
    Products *self = *products;
    if (!self) return;
    for (size_t i = 0; i < self->count; i++) release(&self->kernels[i]);
    dnnl_stream_destroy(self->stream);
    if (self->engine) dnnl_engine_destroy(self->engine);
    free(self->kernels);
    free(self);
    *products = nullptr;
}

static dnnl_memory_desc_t matrix(int64_t rows, int64_t cols, int64_t stride, bool transposed, bool half) {
    dnnl_memory_desc_t layout = nullptr;
    dnnl_memory_desc_create_with_strides(&layout, 2, (dnnl_dims_t){rows, cols}, half ? dnnl_bf16 : dnnl_f32,
                                         (dnnl_dims_t){transposed ? 1 : stride, transposed ? stride : 1});
    return layout;
}

static dnnl_primitive_desc_t describe(dnnl_engine_t engine, const Shape *s) {
    dnnl_memory_desc_t layouts[] = {
        [ARG_A] = matrix(s->m, s->k, s->a_stride, s->flags & TRANSPOSE_A, true),
        [ARG_B] = matrix(s->k, s->n, s->b_stride, s->flags & TRANSPOSE_B, true),
        [ARG_OUT] = matrix(s->m, s->n, s->out_stride, false, s->half_out),
    };
    dnnl_primitive_attr_t attributes = nullptr;
    dnnl_post_ops_t afterwards = nullptr;
    dnnl_primitive_desc_t description = nullptr;
    dnnl_primitive_attr_create(&attributes);
    dnnl_post_ops_create(&afterwards);
    if (s->flags & ACCUMULATE) dnnl_post_ops_append_sum(afterwards, 1, 0, dnnl_f32);
    if (dnnl_primitive_attr_set_post_ops(attributes, afterwards) == dnnl_success &&
        dnnl_primitive_attr_set_scratchpad_mode(attributes, dnnl_scratchpad_mode_user) == dnnl_success)
        dnnl_matmul_primitive_desc_create(&description, engine, layouts[ARG_A], layouts[ARG_B], nullptr,
                                          layouts[ARG_OUT], attributes);
    dnnl_post_ops_destroy(afterwards);
    dnnl_primitive_attr_destroy(attributes);
    for (int i = 0; i < COUNT(layouts); i++) dnnl_memory_desc_destroy(layouts[i]);
    return description;
}

static bool generate(dnnl_engine_t engine, Kernel *kernel) {
    static const int roles[ARG_COUNT] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST, DNNL_ARG_SCRATCHPAD};
    dnnl_primitive_desc_t description = describe(engine, &kernel->shape);
    bool ok = description && dnnl_primitive_create(&kernel->primitive, description) == dnnl_success;
    for (int i = 0; ok && i < ARG_COUNT; i++) {
        const_dnnl_memory_desc_t layout =
            dnnl_primitive_desc_query_md(description, dnnl_query_exec_arg_md, roles[i]);
        if (i == ARG_SCRATCH) kernel->scratch_bytes = dnnl_memory_desc_get_size(layout);
        kernel->arguments[i].arg = roles[i];
        ok = dnnl_memory_create(&kernel->arguments[i].memory, layout, engine, DNNL_MEMORY_NONE) ==
             dnnl_success;
    }
    dnnl_primitive_desc_destroy(description);
    if (!ok) release(kernel);
    return ok;
}

static const Kernel *kernel_for(Products *products, const Shape *shape) {
    for (size_t i = 0; i < products->count; i++)
        if (memcmp(&products->kernels[i].shape, shape, sizeof *shape) == 0) return &products->kernels[i];
    Kernel kernel = {.shape = *shape};
    if (!generate(products->engine, &kernel)) return nullptr;
    products->kernels =
        memory_reserve(products->kernels, &products->capacity, products->count + 1, sizeof kernel);
    products->kernels[products->count] = kernel;
    return &products->kernels[products->count++];
}

void product_bf16(Lane *lane, Tensor out, Tensor a, Tensor b, int flags) {
    const Shape shape = {out.rows,     out.cols,     flags & TRANSPOSE_A ? a.rows : a.cols,
                         a.row_stride, b.row_stride, out.row_stride,
                         flags,        !out.data};
    const Kernel *kernel = kernel_for(lane->products, &shape);
    if (!kernel) {
        lane->failure = "oneDNN could not make a bf16 product; try precision=fp32";
        return;
    }
    void *buffers[ARG_COUNT] = {a.half, b.half, out.data ? (void *)out.data : (void *)out.half,
                                lane_scratch(lane, SCRATCH_LIBRARY, kernel->scratch_bytes)};
    if (lane->failure) return;
    for (int i = 0; i < ARG_COUNT; i++) dnnl_memory_set_data_handle(kernel->arguments[i].memory, buffers[i]);
    if (dnnl_primitive_execute(kernel->primitive, lane->products->stream, ARG_COUNT, kernel->arguments) !=
        dnnl_success)
        lane->failure = "oneDNN failed in a bf16 product; try precision=fp32";
}

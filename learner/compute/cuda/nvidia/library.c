// Products by cuBLASLt. It thinks in columns, so it is asked for out' = b' a'.
//
// The kernel is its heuristic's first choice. Timing several might choose another one in each run, and so
// other bits.
#include "common/memory.h"
#include "learner/compute/cuda/nvidia/nvidia.h"

enum { CHUNK = 16, BEST_ALIGNMENT = 256 };

// One form of a tensor.
typedef struct {
    Tensor t;
    void *start;
    cudaDataType type;
    uint32_t alignment; // of every row, in bytes
} Matrix;

static Matrix matrix_of(Tensor t, bool half) {
    Matrix m = {t, half ? (void *)t.half : t.data, half ? CUDA_R_16BF : CUDA_R_32F, 0};
    if (t.members == 1) m.t.member_stride = 0;
    const uintptr_t size = half ? sizeof *t.half : sizeof *t.data;
    const uintptr_t bits =
        (uintptr_t)m.start | (uintptr_t)(t.row_stride | m.t.member_stride) * size | BEST_ALIGNMENT;
    m.alignment = (uint32_t)(bits & -bits);
    return m;
}

// The library's view of a product.
struct Call {
    const Task *task;
    Matrix first, second, out, bias;
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t layouts[3];
    cublasLtMatmulPreferenceOpaque_t preference;
    cublasLtMatmulHeuristicResult_t choice;
    void *workspace; // its own, since products may run side by side
};

// fac's own kernel is quicker at shallow and narrow products.
static bool choose_forms(Call *c, const Task *task) {
    enum { NARROW = 32 };
    const Product *p = &task->product;
    const bool half = p->a.half && p->b.half;
    c->first = matrix_of(p->b, half);
    c->second = matrix_of(p->a, half);
    c->out = matrix_of(p->out, !p->out.data);
    c->bias = matrix_of(p->bias, !p->out.data);
    const bool narrow = task->kind == TASK_product && min_of(p->out.cols, product_depth(p)) <= NARROW;
    return !narrow && c->first.start && c->second.start && (half || p->out.data) &&
           !(p->out.data && p->out.half) &&
           (!tensor_present(p->bias) || (c->bias.start && c->bias.alignment >= CHUNK));
}

#define SET(setter, object, attribute, type, value)                                                          \
    (setter(object, attribute, &(type){value}, sizeof(type)) == CUBLAS_STATUS_SUCCESS)

static bool describe_matrices(Call *c) {
    const Matrix *matrices[] = {&c->first, &c->second, &c->out};
    bool ok = true;
    for (int i = 0; ok && i < COUNT(matrices); i++) {
        const Tensor t = matrices[i]->t;
        ok = cublasLtMatrixLayoutInit(&c->layouts[i], matrices[i]->type, (uint64_t)t.cols, (uint64_t)t.rows,
                                      t.row_stride) == CUBLAS_STATUS_SUCCESS &&
             SET(cublasLtMatrixLayoutSetAttribute, &c->layouts[i], CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                 int32_t, c->out.t.members) &&
             SET(cublasLtMatrixLayoutSetAttribute, &c->layouts[i],
                 CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t, t.member_stride);
    }
    return ok;
}

static bool describe_operation(Call *c, const Product *p, int precision) {
    const bool tf32 = c->first.type == CUDA_R_32F && precision != PRECISION_FP32;
    const bool biased = tensor_present(p->bias);
    const uint32_t epilogue = (biased ? CUBLASLT_EPILOGUE_BIAS : 0) | (p->relu ? CUBLASLT_EPILOGUE_RELU : 0);
    cublasLtMatmulDesc_t d = &c->operation;
    return cublasLtMatmulDescInit(d, tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUDA_R_32F) ==
               CUBLAS_STATUS_SUCCESS &&
           SET(cublasLtMatmulDescSetAttribute, d, CUBLASLT_MATMUL_DESC_TRANSA, int32_t,
               p->flags &TRANSPOSE_B ? CUBLAS_OP_T : CUBLAS_OP_N) &&
           SET(cublasLtMatmulDescSetAttribute, d, CUBLASLT_MATMUL_DESC_TRANSB, int32_t,
               p->flags &TRANSPOSE_A ? CUBLAS_OP_T : CUBLAS_OP_N) &&
           (!epilogue ||
            SET(cublasLtMatmulDescSetAttribute, d, CUBLASLT_MATMUL_DESC_EPILOGUE, uint32_t, epilogue)) &&
           (!biased || (SET(cublasLtMatmulDescSetAttribute, d, CUBLASLT_MATMUL_DESC_BIAS_POINTER, void *,
                            c->bias.start) &&
                        SET(cublasLtMatmulDescSetAttribute, d, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE,
                            int64_t, c->bias.t.member_stride)));
}

// A sum that is split is finished in fp32 by a second kernel, and never in place.
static bool describe_preference(Call *c) {
    const uint64_t workspace = 16 << 20;
    cublasLtMatmulPreference_t p = &c->preference;
    return cublasLtMatmulPreferenceInit(p) == CUBLAS_STATUS_SUCCESS &&
           SET(cublasLtMatmulPreferenceSetAttribute, p, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t,
               workspace) &&
           SET(cublasLtMatmulPreferenceSetAttribute, p, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, uint32_t,
               CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE) &&
           SET(cublasLtMatmulPreferenceSetAttribute, p, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, uint32_t,
               c->first.alignment) &&
           SET(cublasLtMatmulPreferenceSetAttribute, p, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, uint32_t,
               c->second.alignment) &&
           SET(cublasLtMatmulPreferenceSetAttribute, p, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, uint32_t,
               c->out.alignment) &&
           SET(cublasLtMatmulPreferenceSetAttribute, p, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, uint32_t,
               c->out.alignment);
}

static bool check(Nvidia *n, cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS && n->failure.status == STATUS_OK)
        error_set(&n->failure, STATUS_FAILED, "the GPU failed in cuBLASLt: %s",
                  cublasLtGetStatusString(status));
    return n->failure.status == STATUS_OK;
}

void nvidia_prepare_product(Nvidia *n, const Task *task, int precision) {
    Call c = {.task = task};
    if ((task->kind != TASK_product && task->kind != TASK_exact_product) || !choose_forms(&c, task)) return;
    if (!n->library && !check(n, cublasLtCreate(&n->library))) return;
    if (!describe_matrices(&c) || !describe_operation(&c, &task->product, precision) ||
        !describe_preference(&c)) {
        check(n, CUBLAS_STATUS_INVALID_VALUE);
        return;
    }
    int found = 0;
    cublasLtMatrixLayoutOpaque_t *l = c.layouts;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        n->library, &c.operation, &l[0], &l[1], &l[2], &l[2], &c.preference, 1, &c.choice, &found);
    // The first two say that it cannot do this shape. Nothing else may change the kernel, and so the bits.
    if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE || !check(n, status) ||
        found == 0)
        return;
    if (c.choice.workspaceSize > 0 && !nvidia_check(n, cudaMalloc(&c.workspace, c.choice.workspaceSize)))
        return;
    n->calls = memory_reserve(n->calls, &n->call_capacity, n->call_count + 1, sizeof c);
    n->calls[n->call_count++] = c;
}

void nvidia_forget_products(Nvidia *n) {
    while (n->call_count > 0) cudaFree(n->calls[--n->call_count].workspace);
}

bool nvidia_multiply(Nvidia *n, const Task *task) {
    for (size_t i = 0; i < n->call_count; i++) {
        Call *c = &n->calls[i];
        if (c->task != task) continue;
        cublasLtMatrixLayoutOpaque_t *l = c->layouts;
        const float kept = task->product.flags & ACCUMULATE ? 1 : 0;
        return check(n,
                     cublasLtMatmul(n->library, &c->operation, &(float){1}, c->first.start, &l[0],
                                    c->second.start, &l[1], &kept, c->out.start, &l[2], c->out.start, &l[2],
                                    &c->choice.algo, c->workspace, c->choice.workspaceSize, n->stream));
    }
    return false;
}

// Single matrix products, on the calling thread alone: OpenBLAS for fp32 and oneDNN for bf16.
#pragma once

#include "learner/compute/cpu/lane.h"

// Keeps the libraries from using threads of their own for this thread's products.
void products_confine_thread(void);

// A lane's bf16 kernels. Each shape's is generated when it is first used.
Products *products_new(void);
void products_destroy(Products **products);

void product_fp32(Tensor out, Tensor a, Tensor b, int flags);

// Reads the operands' bf16 forms. It writes out's fp32 form if there is one, and otherwise its bf16 form.
void product_bf16(Lane *lane, Tensor out, Tensor a, Tensor b, int flags);

#include "learner/compute/cpu/kernels/kernels.h"

static void sync_lanes(Lane *lane) {
    barrier_wait(lane->barrier);
}

const Ops ISA(ops) = {
    .sync = sync_lanes,
    .copy = ISA(copy),
    .sum = ISA(sum),
    .transpose = ISA(transpose),
    .add_squares = ISA(add_squares),
    .product = ISA(product),
    .dense = ISA(dense),
    .dense_backward = ISA(dense_backward),
    .softmax = ISA(softmax),
    .softmax_backward = ISA(softmax_backward),
    .squash = ISA(squash),
    .squash_backward = ISA(squash_backward),
    .saturation = ISA(saturation),
    .score = ISA(score),
    .td_loss = ISA(td_loss),
    .dynamics_loss = ISA(dynamics_loss),
    .gaussian = ISA(gaussian),
    .soft_value = ISA(soft_value),
    .gaussian_backward = ISA(gaussian_backward),
    .adam = ISA(adam),
    .sample = ISA(sample),
    .normal = ISA(normal),
    .subset = ISA(subset),
};
